import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'

export interface Recorded {
  id: string
  role: string
  content: string
  createdAt?: string
}

/** A conversation in the plain import format, with questions and the messages that answer them. */
export interface Annotated {
  file: string
  messages: Recorded[]
  questions: { question: string; evidence: string[] }[]
}

/** Recall was tuned on these conversations. Every other one is set aside, and its figures are the ones to trust. */
const TUNED_ON = /(?:locomo-(?:26|41|47)|beam-100k-(?:01|05|09|11|15|19))\.json$/

export const isSetAside = ({ file }: Annotated): boolean => !TUNED_ON.test(file)

export type DataSets = Map<string, Annotated[]>

/** Every folder of `data` whose conversations have questions, by name. */
export function dataSetsIn(data: string): DataSets {
  const folders = readdirSync(data, { withFileTypes: true }).filter((entry) => entry.isDirectory())
  const sets = folders.map(({ name }) => [name, conversationsIn(join(data, name))] as const)
  return new Map(sets.filter(([, conversations]) => conversations.length > 0))
}

function conversationsIn(folder: string): Annotated[] {
  return readdirSync(folder)
    .filter((name) => name.endsWith('.json'))
    .map((name) => join(folder, name))
    .map((file): Annotated => ({ ...JSON.parse(readFileSync(file, 'utf8')), file }))
    .filter((conversation) => conversation.questions?.length > 0)
}

/** Gives the text of the request that would go with a question. */
export type Asker = (question: string) => string | Promise<string>

/** For each question, whether every message of its evidence is in the request, whole. */
export async function answerable({ messages, questions }: Annotated, ask: Asker): Promise<boolean[]> {
  const texts = new Map(messages.map((message) => [message.id, message.content.trim()]))
  const results: boolean[] = []
  for (const { question, evidence } of questions) {
    const request = await ask(question)
    results.push(evidence.every((id) => request.includes(texts.get(id)!)))
  }
  return results
}

/** Messages in a row from one side are sent as one, and turns are at least a minute apart. */
export function turnsOf(messages: readonly Recorded[]): { text: string; reply: string; at: number }[] {
  const turns: { text: string; reply: string; at: number }[] = []
  for (const { role, content, createdAt } of messages) {
    let turn = turns.at(-1)
    if (!turn || (role === 'user' && turn.reply)) {
      const at = Math.max(createdAt ? Date.parse(createdAt) : 0, (turn?.at ?? 0) + 60_000)
      turns.push((turn = { text: '', reply: '', at }))
    }
    const side = role === 'user' ? 'text' : 'reply'
    turn[side] += turn[side] ? `\n\n${content}` : content
  }
  return turns.map((turn) => ({ ...turn, text: turn.text || 'Hello.', reply: turn.reply || 'Noted.' }))
}

/** LoCoMo's questions name the two speakers, as real users do not. This has the first ask about "me" and "you". */
export function withoutNames(conversation: Annotated): Annotated {
  const [user, assistant] = ['user', 'assistant'].map(
    (role) =>
      /^(\p{Lu}\p{L}+): /u.exec(conversation.messages.find((message) => message.role === role)!.content)?.[1],
  )
  if (!user || !assistant) return conversation
  const reword = (question: string): string =>
    question
      .replace(new RegExp(`${user} and ${assistant}|${assistant} and ${user}`, 'g'), 'we')
      .replace(new RegExp(`${user}['’]s?`, 'g'), 'my')
      .replace(new RegExp(`${assistant}['’]s?`, 'g'), 'your')
      .replaceAll(user, 'I')
      .replaceAll(assistant, 'you')
      .replace(/\b(does|has) (I|you|we)\b/i, (_, verb, who) => `${/^d/i.test(verb) ? 'do' : 'have'} ${who}`)
  return {
    ...conversation,
    questions: conversation.questions.map((one) => ({ ...one, question: reword(one.question) })),
  }
}
