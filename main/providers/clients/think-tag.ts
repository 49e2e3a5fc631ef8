import { type Middleware, type StreamPart, transformed } from './client.ts'

const OPEN = '<think>'
const CLOSE = '</think>'
const id = 'think'

function splitStream(): Transformer<StreamPart, StreamPart> {
  let state: 'undecided' | 'thinking' | 'thought' | 'answering' = 'undecided'
  let held = ''

  /** Passes on all of `held` that cannot be the start of a tag, or all of it when the text has ended. */
  function* release(textId: string, hasEnded: boolean): Generator<StreamPart> {
    if (state === 'undecided') {
      const start = held.trimStart()
      if (start.startsWith(OPEN)) {
        state = 'thinking'
        held = start.slice(OPEN.length)
        yield { type: 'reasoning-start', id }
      } else if (hasEnded || !OPEN.startsWith(start)) state = 'answering'
    }
    if (state === 'thinking') {
      const close = held.indexOf(CLOSE)
      const end = close >= 0 ? close : hasEnded ? held.length : held.search(/<[/a-z]{0,6}$|$/)
      if (end > 0) yield { type: 'reasoning-delta', id, delta: held.slice(0, end) }
      held = held.slice(close >= 0 ? close + CLOSE.length : end)
      if (close >= 0 || hasEnded) {
        state = 'thought'
        yield { type: 'reasoning-end', id }
      }
    }
    if (state === 'thought' && (held = held.trimStart())) state = 'answering'
    if (state === 'answering' && held) {
      yield { type: 'text-delta', id: textId, delta: held }
      held = ''
    }
  }

  return {
    transform(part, out) {
      if (part.type === 'text-delta') held += part.delta
      if (part.type === 'text-delta' || part.type === 'text-end') {
        for (const released of release(part.id, part.type === 'text-end')) out.enqueue(released)
      }
      if (part.type !== 'text-delta') out.enqueue(part)
    },
  }
}

/**
 * Some servers leave a model's reasoning at the start of its text, from where it would get into summaries. The SDK's
 * own middleware would also take the tag out of the middle of an answer that merely mentions it.
 */
export const leadingThinkTag: Middleware = {
  wrapStream: async ({ doStream }) => transformed(await doStream(), splitStream()),
}
