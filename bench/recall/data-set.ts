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
