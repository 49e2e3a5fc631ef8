import type { StreamPart } from '../../../src/ai-sdk/model.ts'
import { REASONING_MARKS } from '../../../src/memory/summary/reasoning.ts'

const id = 'think'

/** Where the end of `text` could be the start of `mark`, or else its length. */
function possibleStart(text: string, mark: string): number {
  let at = Math.max(0, text.length - mark.length + 1)
  while (!mark.startsWith(text.slice(at))) at++
  return at
}

/**
 * Some servers leave a model's reasoning at the start of its text, from where it would get into summaries. The SDK's
 * own middleware would also take the tag out of the middle of an answer that merely mentions it.
 */
export function leadingThinkTag(): Transformer<StreamPart, StreamPart> {
  let state: 'undecided' | 'thinking' | 'thought' | 'answering' = 'undecided'
  let held = ''
  let closing = ''

  /** Passes on all of `held` that cannot be the start of a tag, or all of it when the text has ended. */
  function* release(textId: string, hasEnded: boolean): Generator<StreamPart> {
    if (state === 'undecided') {
      const start = held.trimStart()
      const marks = REASONING_MARKS.find(({ open }) => start.startsWith(open))
      if (marks) {
        state = 'thinking'
        closing = marks.close
        held = start.slice(marks.open.length)
        yield { type: 'reasoning-start', id }
      } else if (hasEnded || !REASONING_MARKS.some(({ open }) => open.startsWith(start))) state = 'answering'
    }
    if (state === 'thinking') {
      const close = held.indexOf(closing)
      const end = close >= 0 ? close : hasEnded ? held.length : possibleStart(held, closing)
      if (end > 0) yield { type: 'reasoning-delta', id, delta: held.slice(0, end) }
      held = held.slice(close >= 0 ? close + closing.length : end)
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
