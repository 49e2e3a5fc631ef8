import { isMessage, type Item } from '../item.ts'
import type { Range } from '../ranges.ts'
import { dateTermsOf } from './dates.ts'
import { keyOf, type PassageKey } from './passage-key.ts'
import { passagesOf } from './passages.ts'
import { statesPreference, tellingOf } from './telling.ts'
import { termsOf, wordsOf } from '../../text/terms.ts'

/** Finds candidates and nothing more. Ranking is done once, above it, so every index recalls the same. */
export interface PassageIndex {
  /** The last `limit` passages of the items in `range` that have all of `terms`, newest first. */
  find(terms: readonly string[], range: Range, limit: number): PassageKey[]
  /** The first passage of the item at `seq`, if it has one. */
  opening(seq: number): PassageKey | undefined
}

/** Group chats and transcripts name the speaker first: "Ana: ...". No word starts with an underscore. */
export const speakerTerm = (name: string): string => `_by${name}`
const SPEAKER_LABEL = /^\p{Lu}\p{L}{1,20}(?=: )/u
/** Finds what the user said that they prefer. */
export const PREFERENCE_TERM = '_prefers'

/** What an index stores for an item, in order. */
export function* entriesOf(item: Item): Generator<{ key: PassageKey; terms: string[] }> {
  if (!isMessage(item)) return
  const passages = passagesOf(item)
  const speaker = wordsOf(SPEAKER_LABEL.exec(item.text)?.[0] ?? '').map(speakerTerm)
  const circumstances = [...dateTermsOf(item), ...speaker]
  for (let part = 0; part < passages.count; part++) {
    const { from, to } = passages.at(part)
    const text = passages.body.slice(from, to)
    const isTyped = item.role === 'user' && part < passages.firstAttached
    const key = keyOf(item.seq, part, {
      tokens: text.length * passages.tokensPerCharacter,
      isTyped,
      // A piece out of a long text says less than a message does.
      telling: passages.count === 1 || (item.role === 'user' && part === 0) ? tellingOf(text) : 0,
    })
    const preference = isTyped && statesPreference(text) ? [PREFERENCE_TERM] : []
    yield { key, terms: [...termsOf(text), ...circumstances, ...preference] }
  }
}
