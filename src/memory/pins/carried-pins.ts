import type { Memo } from '../../context/memo.ts'
import type { Policy } from '../../context/options.ts'
import { isMessage, type Item } from '../../history/item.ts'
import type { Pin, ProposedPins } from '../../history/pin.ts'
import { trackInstructions } from './instructions.ts'

const hostPinId = (itemId: string, name: string): string => `${itemId}:host:${name}`

/** The standing instructions and host pins that a checkpoint carries once `items` are folded too. */
export function carryPins(
  carried: readonly Pin[],
  items: readonly Item[],
  policy: Policy,
  proposed?: ProposedPins,
  memo?: Memo,
): Pin[] {
  let fromHost = carried.filter((pin) => pin.source === 'host')
  for (const message of items.filter(isMessage)) {
    const { name, text } = policy.pins?.(message) ?? {}
    if (name === undefined) continue
    const { id: itemId, seq, createdAt } = message
    fromHost = fromHost.filter((pin) => pin.id !== hostPinId(pin.itemId, name))
    if (text)
      fromHost.push({
        id: hostPinId(itemId, name),
        itemId,
        seq,
        source: 'host',
        speaker: 'host',
        text,
        createdAt,
      })
  }
  const automatic = carried.filter((pin) => pin.source === 'automatic')
  return [...fromHost, ...trackInstructions(automatic, items, proposed, memo)]
}

/** What a summary model would have to propose for these pins to be found again, after a deletion. */
export function proposalsOf(pins: readonly Pin[]): ProposedPins {
  const automatic = pins.filter((pin) => pin.source === 'automatic')
  return {
    rules: automatic.map((pin) => pin.text),
    revoked: automatic.filter((pin) => pin.revoked).map((pin) => pin.text),
  }
}
