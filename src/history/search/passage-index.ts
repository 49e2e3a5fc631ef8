import { listTerms, wordsOf } from '../../text/terms.ts'
import { isMessage, type Item, sliceOfBody } from '../item.ts'
import type { Range } from '../ranges.ts'
import { dateTermsOf } from './dates.ts'
import { markersOf } from './markers.ts'
import { keyOf, type PassageKey } from './passage-key.ts'
import { passagesOf } from './passages.ts'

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

/** What an index stores for an item, in order. A term may come twice. */
export function* entriesOf(item: Item): Generator<{ key: PassageKey; terms: string[] }> {
  // What a history tool copied is found where it came from.
  if (!isMessage(item) || (item.role === 'tool' && item.sources)) return
  const passages = passagesOf(item)
  const speaker = wordsOf(SPEAKER_LABEL.exec(item.text)?.[0] ?? '').map(speakerTerm)
  const circumstances = [...dateTermsOf(item), ...speaker]
  for (let part = 0; part < passages.count; part++) {
    const { from, to } = passages.at(part)
    const text = sliceOfBody(item, from, to)
    const isTyped = item.role === 'user' && part < passages.firstAttached
    const key = keyOf(item.seq, part, {
      tokens: text.length * passages.tokensPerCharacter,
      isTyped,
      isOfLongReply: item.role === 'assistant' && passages.count > 1,
    })
    yield { key, terms: listTerms(text).concat(circumstances, isTyped ? markersOf(text) : []) }
  }
}
