import type { Policy } from '../../context/options.ts'
import { isMessage, type Item } from '../../history/item.ts'
import type { Pin, ProposedPins } from '../../history/pin.ts'
import { fingerprint } from '../../text/fingerprint.ts'
import { PLAIN, trackInstructions } from './instructions.ts'
import { isSaidBy } from './later-words.ts'

const hostPinId = (itemId: string, name: string): string => `${itemId}:host:${name}`

/**
 * The standing instructions and host pins that a checkpoint carries once `items` are folded too. `inherited` are the
 * texts of the pins that its requests have from a project or an earlier conversation.
 */
export function carryPins(
  carried: readonly Pin[],
  items: readonly Item[],
  policy: Policy,
  proposed?: ProposedPins,
  inherited: readonly string[] = [],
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
  const own = trackInstructions(automatic, items, proposed)
  const changes = changesTo(inherited, items)
  const added = changes.filter((words) => !own.some((pin) => isSaidBy(pin, words)))
  return [...fromHost, ...[...own, ...added].toSorted((a, b) => a.seq - b.seq)]
}

/** An inherited pin cannot hold this conversation's words, so those that plainly change it are pinned themselves (P3). */
function changesTo(inherited: readonly string[], items: readonly Item[]): Pin[] {
  if (inherited.length === 0) return []
  const by = { source: 'automatic', speaker: 'user' } as const
  const rules = inherited.map((text) => ({ ...by, id: text, itemId: '', seq: -1, text }))
  const changes = trackInstructions(rules, items)
    .flatMap(({ seq, later = [] }) => (seq < 0 ? later : []))
    .flatMap(({ bearing = 0, ...words }) =>
      bearing >= PLAIN ? { ...by, ...words, id: `${words.itemId}:${fingerprint(words.text)}` } : [],
    )
  return [...new Map(changes.map((pin) => [pin.id, pin])).values()]
}

/** What a summary model would have to propose for these pins to be found again, after a deletion. */
export function proposalsOf(pins: readonly Pin[]): ProposedPins {
  const automatic = pins.filter((pin) => pin.source === 'automatic')
  return {
    rules: automatic.map((pin) => pin.text),
    revoked: automatic.filter((pin) => pin.revoked).map((pin) => pin.text),
  }
}
