import { type CompactorState, createCompactor } from '../../src/index.ts'
import { type LoopMessage, runTurn, textOf } from './chat-loop.ts'
import { type Engine, SYSTEM_PROMPT } from './engine.ts'

/** With `rebuilt`, each request gets a new compactor, and its messages and state from JSON, as on a stateless route. */
function compactorWith(rebuilt: boolean): Engine {
  return {
    async start({ model, history: earlier = [], tools }) {
      const history: LoopMessage[] = [{ role: 'system', content: SYSTEM_PROMPT }, ...earlier]
      const open = (state?: CompactorState) =>
        createCompactor({
          format: 'chat-completions',
          window: model.window,
          maxOutput: model.maxOutput,
          summarizer: async ({ instructions, prompt }) =>
            (await model.answer('summary', [instructions, prompt])).text,
          state,
        })
      let compactor = await open()
      return {
        async turn(text) {
          await runTurn(history, text, tools, async () => {
            if (rebuilt) compactor = await open(viaJson(compactor.state() ?? null) ?? undefined)
            const request = await compactor.prepare(rebuilt ? viaJson(history) : history)
            const answer = await model.answer('chat', request.messages.map(textOf))
            request.finish(answer.input)
            return answer
          })
          await compactor.settled()
        },
        close: () => compactor.settled(),
      }
    },
  }
}

function viaJson<Value>(value: Value): Value {
  return JSON.parse(JSON.stringify(value)) as Value
}

export const keptAlive = compactorWith(false)
export const rebuilt = compactorWith(true)

/** No engine: what a stateless route pays for its messages anyway. */
export const jsonCopy: Engine = {
  start: async ({ model, history = [] }) => ({
    turn: (text) =>
      runTurn(history, text, undefined, () => model.answer('chat', viaJson(history).slice(-1).map(textOf))),
    close: async () => {},
  }),
}
