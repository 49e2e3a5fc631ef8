import { isMessage, type Item } from '../../history/item.ts'
import type { Pin } from '../../history/pin.ts'
import type { Policy } from '../../context/options.ts'
import { bearsOnInstructions, trackInstructions } from './instructions.ts'

/** The standing instructions and host pins that a checkpoint carries once `items` are folded too. */
export function carryPins(
  carried: readonly Pin[],
  items: readonly Item[],
  policy: Policy,
  picked?: { rules: readonly string[]; revoked: readonly string[] },
): Pin[] {
  const fromHost = new Map(carried.filter((pin) => pin.source === 'host').map((pin) => [pin.id, pin]))
  for (const message of policy.pins ? items.filter(isMessage) : []) {
    const pin = policy.pins?.(message)
    if (!pin) continue
    const { id: itemId, seq, createdAt } = message
    const isReplaced = (id: string): boolean => id.slice(id.indexOf(':host:') + 6) === pin.name
    for (const id of fromHost.keys()) if (isReplaced(id)) fromHost.delete(id)
    const id = `${itemId}:host:${pin.name}`
    if (pin.text)
      fromHost.set(id, { id, itemId, seq, source: 'host', speaker: 'host', text: pin.text, createdAt })
  }
  const automatic = carried.filter((pin) => pin.source === 'automatic')
  return [...fromHost.values(), ...trackInstructions(automatic, items, picked)]
}

/** Whether an item can set, replace or take back a pin. */
export function bearsOnPins(item: Item, policy: Policy): boolean {
  return bearsOnInstructions(item) || (isMessage(item) && Boolean(policy.pins?.(item)))
}
