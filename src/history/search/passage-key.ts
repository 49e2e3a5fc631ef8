/**
 * Names one passage of a branch, and sorts in conversation order. Its low byte carries the passage's traits, roughly,
 * so that thousands can be ranked without reading an item.
 */
export type PassageKey = number

interface Traits {
  tokens: number
  /** The user typed it. */
  isTyped: boolean
  /** It is one of several pieces of a long reply. */
  isOfLongReply: boolean
}

const KEYS_PER_PART = 2 ** 8
export const KEYS_PER_ITEM = 2 ** 15 * KEYS_PER_PART
const SMALLEST_SIZE = 8
const SIZES_PER_DOUBLING = 2.5

export function keyOf(seq: number, part: number, { tokens, isTyped, isOfLongReply }: Traits): PassageKey {
  const size = Math.min(15, Math.round(Math.log2(Math.max(1, tokens / SMALLEST_SIZE)) * SIZES_PER_DOUBLING))
  const traits = (size << 4) | (Number(isOfLongReply) << 1) | Number(isTyped)
  return seq * KEYS_PER_ITEM + part * KEYS_PER_PART + traits
}

export const seqOf = (key: PassageKey): number => Math.floor(key / KEYS_PER_ITEM)
export const partOf = (key: PassageKey): number => (key & (KEYS_PER_ITEM - 1)) >> 8

const TRAITS = Array.from({ length: KEYS_PER_PART }, (_, traits): Traits => ({
  tokens: SMALLEST_SIZE * 2 ** ((traits >> 4) / SIZES_PER_DOUBLING),
  isTyped: (traits & 1) === 1,
  isOfLongReply: (traits & 2) === 2,
}))

export const traitsOf = (key: PassageKey): Readonly<Traits> => TRAITS[key & (KEYS_PER_PART - 1)]!
