import { background, ContextChef, type Message, type OverflowStrategy, summarize } from '@context-chef/core'
import { type Engine, SYSTEM_PROMPT } from '../engines/engine.ts'
import { withCalls } from '../engines/fake-model.ts'

const SILENT = { warn() {} }

function textOf({ content, tool_calls }: Pick<Message, 'tool_calls'> & { content?: unknown }): string {
  const calls = tool_calls?.map((call) => ({
    name: call.function.name,
    input: JSON.parse(call.function.arguments) as unknown,
  }))
  return withCalls(typeof content === 'string' ? content : '', calls)
}

/** It only compiles requests, so this is the least loop that a host would write around it, with history in memory. */
function loopWith(schedule: (strategy: OverflowStrategy) => OverflowStrategy): Engine {
  return {
    async start({ model, history: earlier = [], tools }) {
      const history: Message[] = earlier.map((message) => ({ ...message }))
      const compressionModel = async (messages: Message[]) =>
        (await model.answer('summary', messages.map(textOf))).text
      const chef = new ContextChef({
        logger: SILENT,
        janitor: {
          contextWindow: model.window,
          onCompress: (summary, count) => void history.splice(0, count, summary),
        },
        overflow: { strategy: schedule(summarize({ compressionModel })) },
      }).setSystemPrompt([{ role: 'system', content: SYSTEM_PROMPT }])

      return {
        async turn(content) {
          history.push({ role: 'user', content })
          for (let isLast = false; !isLast;) {
            const payload = await chef.setHistory([...history]).compile({ target: 'openai' })
            const { text, calls, input } = await model.answer(
              'chat',
              (payload.messages as Message[]).map(textOf),
            )
            chef.reportTokenUsage(input)
            isLast = calls.length === 0
            const tool_calls = calls.map(({ id, name, input: given }) => ({
              id,
              type: 'function' as const,
              function: { name, arguments: JSON.stringify(given) },
            }))
            history.push({ role: 'assistant', content: text, ...(!isLast && { tool_calls }) })
            for (const { id } of calls)
              history.push({ role: 'tool', tool_call_id: id, content: tools!.result(id) })
          }
        },
        close: async () => {},
      }
    },
  }
}

export const contextChef = loopWith((strategy) => strategy)
export const inBackground = loopWith(background)
