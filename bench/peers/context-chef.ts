import { background, ContextChef, type Message, type OverflowStrategy, summarize } from '@context-chef/core'
import { runTurn, textOf } from '../engines/chat-loop.ts'
import { type Engine, SYSTEM_PROMPT } from '../engines/engine.ts'

const SILENT = { warn() {} }

/** It only compiles requests, so the history is kept in memory. */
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
        turn: (text) =>
          runTurn(history, text, tools, async () => {
            const payload = await chef.setHistory([...history]).compile({ target: 'openai' })
            const answer = await model.answer('chat', (payload.messages as Message[]).map(textOf))
            chef.reportTokenUsage(answer.input)
            return answer
          }),
        close: async () => {},
      }
    },
  }
}

export const contextChef = loopWith((strategy) => strategy)
export const inBackground = loopWith(background)
