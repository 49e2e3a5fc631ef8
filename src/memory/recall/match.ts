import type { Range } from '../../history/ranges.ts'
import type { PassageIndex } from '../../history/search/passage-index.ts'
import { partOf, seqOf, type PassageKey } from '../../history/search/passage-key.ts'
import type { Clue } from './query.ts'

/** A clue, and the passages that have it. */
export interface Match {
  clue: Clue
  /** What it adds to a passage's score. A rare clue counts for more. */
  worth: number
  keys: ReadonlySet<PassageKey>
}

/** Passages looked at for one term, and for a whole message. These keep the cost level as history grows. */
const PER_TERM = 400
const PER_QUERY = { asking: 3000, telling: 600 }
const PER_COMBINATION = 50
const MOST_COMBINED = 4

export function match(index: PassageIndex, span: Range, clues: readonly Clue[]): Match[] {
  const inAll = clues.some(({ isAsked }) => isAsked) ? PER_QUERY.asking : PER_QUERY.telling
  const limit = Math.min(PER_TERM, Math.ceil(inAll / clues.length))
  const scans = clues.map((clue) => {
    const lists = clue.terms.map((term) => ({ term, keys: index.find([term], span, limit) }))
    const frequency = lists.reduce((sum, { keys }) => sum + frequencyOf(keys, limit, span), 0)
    const cutShort = lists.find(({ keys }) => keys.length === limit)?.term
    return { clue, frequency, cutShort, keys: lists.flatMap(({ keys }) => keys) }
  })

  // Only the newest uses of a common word were seen. An old passage can still be found by having several.
  const common = scans
    .filter((scan) => scan.cutShort !== undefined)
    .toSorted((a, b) => a.frequency / a.clue.weight - b.frequency / b.clue.weight)
    .slice(0, MOST_COMBINED)
  for (const group of combinationsOf(common)) {
    const terms = group.flatMap((scan) => scan.cutShort ?? [])
    const keys = index.find(terms, span, PER_COMBINATION)
    for (const scan of group) scan.keys.push(...keys)
  }

  const total = span.to - span.from + laterPartsIn(scans)
  return scans.map(({ clue, keys, frequency }) => {
    const rarity = Math.log(1 + (Math.max(0, total - frequency) + 0.5) / (frequency + 0.5))
    return { clue, worth: clue.weight * rarity, keys: new Set(keys) }
  })
}

/** For each passage that `accepts` takes, the worth of the clues that it has. */
export function scoresOf(
  matches: readonly Match[],
  accepts: (key: PassageKey) => boolean,
): Map<PassageKey, number> {
  const scores = new Map<PassageKey, number>()
  for (const { keys, worth } of matches) {
    for (const key of keys) if (accepts(key)) scores.set(key, (scores.get(key) ?? 0) + worth)
  }
  return scores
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
