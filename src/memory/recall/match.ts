import { endOf, includes, type Range } from '../../history/ranges.ts'
import type { PassageIndex } from '../../history/search/passage-index.ts'
import { partOf, seqOf, traitsOf, type PassageKey } from '../../history/search/passage-key.ts'
import type { Query } from './query.ts'

export interface Matches {
  /** For each passage, the sum over the clues that it matches. A rare clue counts for more. */
  scores: Map<PassageKey, number>
  /** Items spoken by someone whom the query names. */
  spoken: Set<number>
}

/** Passages looked at for one term, and for a whole query. These keep the cost level as history grows. */
const PER_TERM = 400
const PER_QUERY = 3000
const PER_COMBINATION = 50
const MOST_COMBINED = 4
/** People explain a person or thing when they first bring it up. */
const FOR_FIRST_MENTION = 1.6

export function match(index: PassageIndex, scope: readonly Range[], query: Query): Matches {
  const span = { from: scope[0]?.from ?? 0, to: endOf(scope) }
  const limit = Math.min(PER_TERM, Math.ceil(PER_QUERY / query.clues.length))
  const scans = query.clues.map(({ terms, weight }) => {
    const lists = terms.map((term) => ({ term, keys: index.find([term], span, limit) }))
    const frequency = lists.reduce((sum, { keys }) => sum + frequencyOf(keys, limit, span), 0)
    const cutShort = lists.find(({ keys }) => keys.length === limit)?.term
    return { weight, frequency, cutShort, keys: lists.flatMap(({ keys }) => keys) }
  })

  // Only the newest uses of a common word were seen. An old passage can still be found by having several.
  const common = scans
    .filter((scan) => scan.cutShort !== undefined)
    .toSorted((a, b) => a.frequency / a.weight - b.frequency / b.weight)
    .slice(0, MOST_COMBINED)
  for (const group of combinationsOf(common)) {
    const terms = group.flatMap((scan) => scan.cutShort ?? [])
    const keys = index.find(terms, span, PER_COMBINATION)
    for (const scan of group) scan.keys.push(...keys)
  }

  const total = span.to - span.from + laterPartsIn(scans)
  const scores = new Map<PassageKey, number>()
  for (const { keys, weight, frequency, cutShort } of scans) {
    const rarity = Math.log(1 + (Math.max(0, total - frequency) + 0.5) / (frequency + 0.5))
    const first = cutShort ? undefined : Math.min(...keys.filter((key) => traitsOf(key).isTyped))
    for (const key of new Set(keys)) {
      const score = weight * rarity * (key === first ? FOR_FIRST_MENTION : 1)
      if (includes(scope, seqOf(key))) scores.set(key, (scores.get(key) ?? 0) + score)
    }
  }
  const spoken = query.speakers.flatMap((term) => index.find([term], span, PER_TERM))
  return { scores, spoken: new Set(spoken.map(seqOf)) }
}

/** How many passages have a term. When the scan was cut short, judged by how far back it got. */
function frequencyOf(keys: readonly PassageKey[], limit: number, span: Range): number {
  const oldest = keys[limit - 1]
  return oldest === undefined ? keys.length : (limit * (span.to - span.from)) / (span.to - seqOf(oldest))
}

/** Passages beyond one an item, as far as the matches show. One long file can be most of what there is. */
function laterPartsIn(scans: readonly { keys: readonly PassageKey[] }[]): number {
  const lastParts = new Map<number, number>()
  for (const { keys } of scans) {
    for (const key of keys) {
      const part = partOf(key)
      if (part > 0 && part > (lastParts.get(seqOf(key)) ?? 0)) lastParts.set(seqOf(key), part)
    }
  }
  return lastParts.values().reduce((sum, part) => sum + part, 0)
}

/** The first two, the first three and so on. */
function combinationsOf<T>(rarestFirst: readonly T[]): T[][] {
  return rarestFirst.slice(1).map((_, at) => rarestFirst.slice(0, at + 2))
}
