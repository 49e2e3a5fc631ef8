import type { ReadonlyHistory } from '../../history/history.ts'
import type { Passage } from '../../history/passage.ts'
import { isGuess, type LaterWords, type Pin } from '../../history/pin.ts'
import type { Checkpoint } from '../../history/records.ts'

export const isSaidBy = (pin: Pin, { seq, text }: LaterWords): boolean => pin.seq === seq && pin.text === text

/** A pin's later words and, where those are a rule too, that rule's own, oldest first. */
export function laterWordsOf(pin: Pin, instructions: readonly Pin[]): LaterWords[] {
  const found = new Map<string, LaterWords>()
  const add = (words: LaterWords): unknown => found.set(`${words.seq} ${words.text}`, words)
  pin.later?.forEach(add)
  for (const words of found.values()) instructions.find((rule) => isSaidBy(rule, words))?.later?.forEach(add)
  return [...found.values()].toSorted((a, b) => a.seq - b.seq)
}

/** The later words that must go with these passages, because they hold an instruction or the reply to one (P3). */
export function laterWordsFor(
  { history }: { history: Pick<ReadonlyHistory, 'read'> },
  head: Pick<Checkpoint, 'instructions'> | undefined,
  passages: readonly Passage[],
  pins: readonly Pin[] = [],
): Passage[] {
  const changed = head?.instructions.filter((pin) => pin.later) ?? []
  if (changed.length === 0) return []
  // The request's pins hold their own guesses already.
  const isSent = (rule: Pin): boolean => pins.some((pin) => pin.id === rule.id && !pin.suspended)
  const textAt = (seq: number): string => history.read(seq, seq + 1)[0]?.text ?? ''
  const recalled = passages.map(({ seq, from, to }) => ({ seq, text: textAt(seq).slice(from, to) }))
  return changed
    .filter((pin) =>
      recalled.some(({ seq, text }) => seq === pin.seq || seq === pin.seq + 1 || text.includes(pin.text)),
    )
    .flatMap((pin) => laterWordsOf(pin, changed).filter((words) => !isGuess(words) || !isSent(pin)))
    .flatMap(({ itemId, seq, text }) => {
      const from = textAt(seq).indexOf(text)
      return from < 0 ? [] : { itemId, seq, from, to: from + text.length }
    })
}
