import { inForce, type RequestContext } from '../../context/request-context.ts'
import { PleatError } from '../../failures/failure.ts'
import { bodyOf, isMessage } from '../../history/item.ts'
import type { Pin, PinMark } from '../../history/pin.ts'

/** The mark to store under `id`, or none to remove it. */
export interface PinChange {
  id: string
  mark?: PinMark
}

/** Pins a quotation from a message, or all of it. It takes effect once the message is folded (F2). */
export function placePin({ history }: RequestContext, seq: number, quote?: string): PinChange {
  const item = history.read(seq, seq + 1)[0]
  if (!item || !isMessage(item)) throw new PleatError('not-found')
  const body = bodyOf(item)
  const span = quote === undefined ? { from: 0, to: body.length } : locate(body, quote.trim())
  const text = span ? body.slice(span.from, span.to) : ''
  if (!span || !text.trim())
    throw new PleatError('invalid-input', 'Only words from the message can be pinned.')
  // What a file says is not what the user said.
  const speaker = item.role === 'user' && span.to > item.text.length ? 'attachment' : item.role
  const id = `${item.id}:${span.from}-${span.to}`
  return {
    id,
    mark: {
      id,
      itemId: item.id,
      seq,
      source: 'user',
      speaker,
      text,
      createdAt: item.createdAt,
    },
  }
}

/** An automatic pin is remembered as dismissed, so that an undo or redo does not bring it back. */
export function removePin({ history }: RequestContext, pinId: string): PinChange {
  if (history.pinMarks().some((mark) => mark.id === pinId && !mark.dismissed)) return { id: pinId }
  const pin = inForce(history).pins.find(({ id }) => id === pinId)
  if (!pin) throw new PleatError('not-found')
  // A mark is erased with its own message only, so it holds no words of another (H5).
  return { id: pinId, mark: { ...pin, later: undefined, dismissed: true } }
}

/** The pins in force, and those that wait for their message to be folded. */
export function allPins({ history }: RequestContext): Pin[] {
  const { pins } = inForce(history)
  const marks = history.pinMarks()
  const dismissed = new Set(marks.filter((mark) => mark.dismissed).map((mark) => mark.id))
  const placed = new Set(marks.map((mark) => mark.id))
  const kept = pins.filter((pin) => !dismissed.has(pin.id) && (pin.source !== 'user' || placed.has(pin.id)))
  const waiting = marks.filter((mark) => !mark.dismissed && !pins.some((pin) => pin.id === mark.id))
  return [...kept, ...waiting].toSorted((a, b) => a.seq - b.seq)
}

/** A selection from rendered Markdown lacks the source's marks, so it is also matched by letters and digits alone. */
function locate(body: string, quote: string): { from: number; to: number } | undefined {
  const exact = body.indexOf(quote)
  if (exact >= 0) return { from: exact, to: exact + quote.length }
  const lettersOf = (text: string): string => text.replace(/[^\p{L}\p{N}]+/gu, '')
  const wanted = lettersOf(quote)
  const start = wanted ? lettersOf(body).indexOf(wanted) : -1
  if (start < 0) return undefined
  let from: number | undefined
  let seen = 0
  for (const run of body.matchAll(/[\p{L}\p{N}]+/gu)) {
    if (from === undefined && seen + run[0].length > start) from = run.index + start - seen
    const into = start + wanted.length - seen
    if (into <= run[0].length) return { from: from!, to: run.index + into }
    seen += run[0].length
  }
  return undefined
}
