import { join } from 'node:path'
import type { ChatCompletionsMessage } from '../../src/request/request.ts'
import type { Reply } from '../engines/fake-model.ts'
import { messagesIn } from '../harness/corpus.ts'
import { dataSetsIn, isSetAside, turnsOf } from './data-set.ts'

/** A recorded conversation as turns that any engine can play. `results` has what each tool call returned. */
export interface Script {
  turns: { text: string; steps: Reply[] }[]
  results: Map<string, string>
}

/** The chats of a data set that recall was not tuned on. */
export function chatScripts(data: string, set: string): Script[] {
  return (dataSetsIn(data).get(set) ?? []).filter(isSetAside).map(({ messages }) => ({
    turns: turnsOf(messages).map(({ text, reply }) => ({ text, steps: [{ text: reply }] })),
    results: new Map(),
  }))
}

/** The coding transcript: each turn is a message, its tool rounds and one last reply. */
export function codingScript(data: string): Script {
  const messages = messagesIn<ChatCompletionsMessage & { content: string | null }>(
    join(data, 'agents/pi-coding-transcript.json'),
  )
  const results = new Map(
    messages.flatMap((message) =>
      message.tool_call_id ? [[message.tool_call_id, message.content ?? '']] : [],
    ),
  )
  const turns: Script['turns'] = []
  for (const { role, content, tool_calls = [] } of messages) {
    const steps = turns.at(-1)?.steps ?? []
    // A leading slash would be a command to pi.
    if (role === 'user') turns.push({ text: content?.replace(/^\//, '') || 'Go on.', steps: [] })
    if (role !== 'assistant') continue
    const calls = tool_calls
      .filter(({ id }) => results.has(id))
      .map(({ id, function: call }) => ({
        id,
        name: call.name,
        input: JSON.parse(call.arguments) as Record<string, unknown>,
      }))
    const before = steps.at(-1)?.calls?.length === 0 ? steps.pop()!.text : ''
    if (before || content || calls.length > 0) steps.push({ text: before + (content ?? ''), calls })
  }
  for (const { steps } of turns) if (steps.at(-1)?.calls?.length !== 0) steps.push({ text: 'Stopped.' })
  return { turns, results }
}
