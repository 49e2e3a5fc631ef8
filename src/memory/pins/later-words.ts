import type { LaterWords, Pin } from '../../history/pin.ts'

export const isSaidBy = (pin: Pin, { seq, text }: LaterWords): boolean => pin.seq === seq && pin.text === text

/** A pin's later words and, where those are a rule too, that rule's own, oldest first. */
export function laterWordsOf(pin: Pin, instructions: readonly Pin[]): LaterWords[] {
  const found = new Map<string, LaterWords>()
  const add = (words: LaterWords): unknown => found.set(`${words.seq} ${words.text}`, words)
  pin.later?.forEach(add)
  for (const words of found.values()) instructions.find((rule) => isSaidBy(rule, words))?.later?.forEach(add)
  return [...found.values()].toSorted((a, b) => a.seq - b.seq)
}
