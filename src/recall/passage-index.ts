import { isMessage, type Item } from '../history/item.ts'
import type { Range } from '../history/ranges.ts'
import { dateTermsOf } from './dates.ts'
import { passagesOf } from './passages.ts'
import { termsOf, wordsOf } from './terms.ts'

/**
 * Names one passage of a branch and sorts in conversation order. It also carries the passage's rough size and
 * whether the user typed it, so that thousands can be ranked without reading an item.
 */
export type PassageKey = number

/** Finds candidates and nothing more. Ranking is done once, above it, so every index recalls the same. */
export interface PassageIndex {
  /** The last `limit` passages of the items in `range` that have all of `terms`, newest first. */
  find(terms: readonly string[], range: Range, limit: number): PassageKey[]
}

const SIZES = 32
const SIZES_PER_DOUBLING = 3
const KEYS_PER_PART = SIZES * 2
export const KEYS_PER_ITEM = 2 ** 15 * KEYS_PER_PART

export const seqOf = (key: PassageKey): number => Math.floor(key / KEYS_PER_ITEM)
export const partOf = (key: PassageKey): number => Math.floor((key % KEYS_PER_ITEM) / KEYS_PER_PART)
export const isTyped = (key: PassageKey): boolean => key % 2 === 1
export const roughTokensOf = (key: PassageKey): number =>
  2 ** (((key % KEYS_PER_PART) >> 1) / SIZES_PER_DOUBLING)

function keyOf(seq: number, part: number, tokens: number, typed: boolean): PassageKey {
  const size = Math.min(SIZES - 1, Math.round(Math.log2(Math.max(1, tokens)) * SIZES_PER_DOUBLING))
  return seq * KEYS_PER_ITEM + part * KEYS_PER_PART + size * 2 + Number(typed)
}

/** Group chats and transcripts name the speaker first: "Ana: ...". No word starts with an underscore. */
export const speakerTerm = (name: string): string => `_by${name}`
const SPEAKER_LABEL = /^\p{Lu}\p{L}{1,20}(?=: )/u

/** What an index stores for an item, in order. */
export function* entriesOf(item: Item): Generator<{ key: PassageKey; terms: string[] }> {
  if (!isMessage(item)) return
  const passages = passagesOf(item)
  const speaker = wordsOf(SPEAKER_LABEL.exec(item.text)?.[0] ?? '').map(speakerTerm)
  const circumstances = [...dateTermsOf(item), ...speaker]
  for (let part = 0; part < passages.count; part++) {
    const { from, to } = passages.at(part)
    const typed = item.role === 'user' && part < passages.firstAttached
    yield {
      key: keyOf(item.seq, part, (to - from) * passages.tokensPerCharacter, typed),
      terms: [...termsOf(passages.body.slice(from, to)), ...circumstances],
    }
  }
}
