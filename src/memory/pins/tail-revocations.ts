import type { UserItem } from '../../history/item.ts'
import type { Checkpoint } from '../../history/records.ts'
import type { Pin } from '../../history/pin.ts'
import { newestFirst } from '../../history/turns.ts'
import { bearsOnInstructions, trackInstructions } from './instructions.ts'
import { type RequestContext, unfolded } from '../../context/request-context.ts'

/** What was left of a checkpoint's pins after each user message, so that each message is read once. */
const leftAfter = new WeakMap<Checkpoint, Map<string, Pin[]>>()

/** A checkpoint's pins, less the instructions that the user has since taken back in messages that are still in the tail. */
export function unrevokedPins(context: RequestContext, head: Checkpoint): Pin[] {
  if (!head.instructions.some((pin) => pin.source === 'automatic')) return head.instructions
  const known = leftAfter.get(head) ?? new Map<string, Pin[]>()
  leftAfter.set(head, known)

  const unread: UserItem[] = []
  let pins = head.instructions
  let tokens = 0
  for (const item of newestFirst(context.history, unfolded(context, head))) {
    // A tail that cannot be sent is about to be folded, which reads it anyway.
    if ((tokens += item.tokens) > 4 * context.budget.usable) break
    if (item.role !== 'user') continue
    if (known.has(item.id)) {
      pins = known.get(item.id)!
      break
    }
    unread.push(item)
  }
  for (const item of unread.toReversed()) {
    known.set(item.id, pins)
    if (!bearsOnInstructions(item)) continue
    const automatic = pins.filter((pin) => pin.source === 'automatic')
    // A new instruction waits to be folded, and one that is only said again leaves the old pin as it is.
    const standing = trackInstructions(automatic, [item]).flatMap((pin) =>
      pin.itemId === item.id ? automatic.filter(({ text }) => text === pin.text) : pin,
    )
    pins = [
      ...pins.filter((pin) => pin.source !== 'automatic'),
      ...standing.toSorted((a, b) => a.seq - b.seq || offsetOf(a) - offsetOf(b)),
    ]
    known.set(item.id, pins)
  }
  return pins
}

function offsetOf(pin: Pin): number {
  return Number.parseInt(pin.id.slice(pin.itemId.length + 1))
}
