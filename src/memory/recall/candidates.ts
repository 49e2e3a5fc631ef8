import type { Item } from '../../history/item.ts'
import type { Range } from '../../history/ranges.ts'
import { alternate } from './alternate.ts'
import type { PassageIndex } from '../../history/search/passage-index.ts'
import { partOf, seqOf } from '../../history/search/passage-key.ts'
import { passagesOf } from '../../history/search/passages.ts'
import type { Query } from './query.ts'
import { rank } from './rank.ts'

export interface Candidate {
  seq: number
  part: number
}

const SAMPLES = 32

/**
 * What to recall, best first, with each reading of the question taking its turn. "Summarise this" shares no word with
 * the file that came with it, so passages spread over the attachments of `attached` take turns too.
 */
export function candidatesFor(
  index: PassageIndex,
  scope: readonly Range[],
  queries: readonly Query[],
  attached: Item | undefined,
): Candidate[] {
  const keys = alternate(queries.map((query) => rank(index, scope, query)))
  let candidates = keys.map((key) => ({ seq: seqOf(key), part: partOf(key) }))
  if (attached) {
    const inside = candidates.filter(({ seq }) => seq === attached.seq)
    const outside = candidates.filter(({ seq }) => seq !== attached.seq)
    candidates = alternate([inside, spreadOver(attached), outside])
  }
  return [...new Map(candidates.map((one) => [`${one.seq}:${one.part}`, one])).values()]
}

/** The start, the end, the middle, the quarters and so on: however many fit, they are spread evenly. */
function spreadOver(item: Item): Candidate[] {
  const { firstAttached, count } = passagesOf(item)
  const places = [0, 1]
  for (let pieces = 2; pieces <= SAMPLES; pieces *= 2) {
    for (let piece = 1; piece < pieces; piece += 2) places.push(piece / pieces)
  }
  const last = Math.max(0, count - firstAttached - 1)
  return places.map((place) => ({ seq: item.seq, part: firstAttached + Math.round(place * last) }))
}
