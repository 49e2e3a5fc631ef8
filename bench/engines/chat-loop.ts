import type { Setup } from './engine.ts'
import { type FakeModel, withCalls } from './fake-model.ts'

/** A chat-completions message. */
export interface LoopMessage {
  role: string
  content?: unknown
  tool_calls?: { id: string; type: 'function'; function: { name: string; arguments: string } }[]
  tool_call_id?: string
}

export function textOf({ content, tool_calls }: Omit<LoopMessage, 'role'>): string {
  const calls = tool_calls?.map((call) => ({
    name: call.function.name,
    input: JSON.parse(call.function.arguments) as unknown,
  }))
  return withCalls(typeof content === 'string' ? content : '', calls)
}

/** The least loop that a host writes around an engine that only prepares requests. It adds one turn to `history`. */
export async function runTurn(
  history: LoopMessage[],
  content: string,
  tools: Setup['tools'],
  callModel: () => ReturnType<FakeModel['answer']>,
): Promise<void> {
  history.push({ role: 'user', content })
  for (let isLast = false; !isLast;) {
    const { text, calls } = await callModel()
    isLast = calls.length === 0
    const tool_calls = calls.map(({ id, name, input }) => ({
      id,
      type: 'function' as const,
      function: { name, arguments: JSON.stringify(input) },
    }))
    history.push({ role: 'assistant', content: text, ...(!isLast && { tool_calls }) })
    for (const { id } of calls) history.push({ role: 'tool', tool_call_id: id, content: tools!.result(id) })
  }
}
