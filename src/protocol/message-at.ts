import { PleatError } from '../failures/failure.ts'
import type { History } from '../history/history.ts'
import { isMessage, type Message } from '../history/item.ts'

/** The message that a command names. With `itemId`, it must still be the one that the user saw. */
export function messageAt(
  history: Pick<History, 'read'>,
  { seq, itemId }: { seq: number; itemId?: string },
): Message {
  const [item] = history.read(seq, seq + 1)
  if (itemId !== undefined && itemId !== item?.id) throw new PleatError('stale')
  if (!item || !isMessage(item)) throw new PleatError('not-found')
  return item
}
