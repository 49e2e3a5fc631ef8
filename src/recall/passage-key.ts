/**
 * Names one passage of a branch, and sorts in conversation order. Its low byte carries the passage's traits, roughly,
 * so that thousands can be ranked without reading an item.
 */
export type PassageKey = number

interface Traits {
  tokens: number
  /** The user typed it. */
  isTyped: boolean
  /** From 0 to 1: how much it speaks of its author rather than of the reader. */
  personal: number
}

const KEYS_PER_PART = 2 ** 8
export const KEYS_PER_ITEM = 2 ** 15 * KEYS_PER_PART
const SIZES_PER_DOUBLING = 3

export function keyOf(seq: number, part: number, { tokens, isTyped, personal }: Traits): PassageKey {
  const size = Math.min(31, Math.round(Math.log2(Math.max(1, tokens)) * SIZES_PER_DOUBLING))
  const traits = (size << 3) | (Math.round(personal * 3) << 1) | Number(isTyped)
  return seq * KEYS_PER_ITEM + part * KEYS_PER_PART + traits
}

export const seqOf = (key: PassageKey): number => Math.floor(key / KEYS_PER_ITEM)
export const partOf = (key: PassageKey): number => (key & (KEYS_PER_ITEM - 1)) >> 8

export function traitsOf(key: PassageKey): Traits {
  const traits = key & (KEYS_PER_PART - 1)
  return {
    tokens: 2 ** ((traits >> 3) / SIZES_PER_DOUBLING),
    isTyped: (traits & 1) === 1,
    personal: ((traits >> 1) & 3) / 3,
  }
}
