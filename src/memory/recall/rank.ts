import { includes, type Range } from '../../history/ranges.ts'
import { match } from './match.ts'
import type { PassageIndex } from '../../history/search/passage-index.ts'
import { seqOf, traitsOf, type PassageKey } from '../../history/search/passage-key.ts'
import type { Query } from './query.ts'

/** An answer rarely repeats the words of its question, so an item borrows from those one and two places away. */
const FROM_BEFORE = [0.3, 0.25]
const FROM_AFTER = [0.3, 0.1]
/** It also borrows from the best match within a few places, since a subject lasts a while. */
const FROM_SUBJECT = 0.5
const SUBJECT_ITEMS = 4
/** The matches that are ranked in full, and those whose neighbours join them without a match of their own. */
const SHORTLIST = 200
const SEEDS = 10
/** Facts mostly come from the user, unless the question names who said them. */
const FOR_USER = 2.5
const FOR_NAMED_SPEAKER = 2
const FOR_TELLING = 0.13
const CLEARLY_FULLER = 1.1
/** Below this share of the best value, a passage would only distract. */
const FLOOR = 0.1

/** The passages that bear on a query, by what they give for their size. No item is read. */
export function rank(index: PassageIndex, scope: readonly Range[], query: Query): PassageKey[] {
  const { scores, spoken } = match(index, scope, query)
  const scoreOf = (key: PassageKey): number => scores.get(key) ?? 0

  function favourOf(key: PassageKey): number {
    const { tokens, isTyped, telling } = traitsOf(key)
    const favour = Math.exp(FOR_TELLING * telling) / Math.sqrt(tokens + 5)
    if (spoken.size > 0) return spoken.has(seqOf(key)) ? favour * FOR_NAMED_SPEAKER : favour
    return isTyped && !query.asksAssistant ? favour * FOR_USER : favour
  }

  // A long passage matches more by chance, so it lends less.
  const lent = new Map<number, number>()
  for (const [key, score] of scores) {
    const share = Math.min(1, 60 / (traitsOf(key).tokens + 20))
    lent.set(seqOf(key), Math.max(lent.get(seqOf(key)) ?? 0, score * share))
  }
  const lentBy = (seq: number): number => lent.get(seq) ?? 0

  function valueOf(key: PassageKey): number {
    const seq = seqOf(key)
    let borrowed = 0
    let subject = lentBy(seq)
    for (let away = 1; away <= SUBJECT_ITEMS; away++) {
      const before = lentBy(seq - away)
      const after = lentBy(seq + away)
      borrowed += (FROM_BEFORE[away - 1] ?? 0) * before + (FROM_AFTER[away - 1] ?? 0) * after
      subject = Math.max(subject, before, after)
    }
    return (scoreOf(key) + borrowed + FROM_SUBJECT * subject) * favourOf(key)
  }

  const shortlist = bestOf(scores.keys(), (key) => scoreOf(key) * favourOf(key), SHORTLIST)
  const neighbours = openingsAround(bestOf(lent.keys(), lentBy, SEEDS), index, scope)
  const ranked = bestOf(new Set([...shortlist, ...neighbours]), valueOf, Infinity)
  const floor = FLOOR * valueOf(ranked[0] ?? 0)
  // A match that is clearly fuller than the leaders comes first, whatever its size or author.
  const clearly = CLEARLY_FULLER * Math.max(...ranked.slice(0, 2).map(scoreOf))
  const fullest = bestOf(scores.keys(), scoreOf, 2).filter((key) => scoreOf(key) > clearly)
  return [...new Set([...fullest, ...ranked.filter((key) => valueOf(key) >= floor)])]
}

/** The first passage of each item near one of `seqs`. */
function openingsAround(seqs: readonly number[], index: PassageIndex, scope: readonly Range[]): PassageKey[] {
  const steps = Array.from({ length: 2 * SUBJECT_ITEMS + 1 }, (_, at) => at - SUBJECT_ITEMS)
  const near = new Set(seqs.flatMap((seq) => steps.map((step) => seq + step)))
  return [...near].filter((seq) => includes(scope, seq)).flatMap((seq) => index.opening(seq) ?? [])
}

/** Best first, and of equals the newest. */
function bestOf(keys: Iterable<number>, valueOf: (key: number) => number, most: number): number[] {
  let best: { key: number; value: number }[] = []
  let least = 0
  const trim = (): void => {
    best = best.toSorted((a, b) => b.value - a.value || b.key - a.key).slice(0, most)
    least = best.at(-1)?.value ?? 0
  }
  for (const key of keys) {
    const value = valueOf(key)
    if (value >= least && best.push({ key, value }) > 2 * most + 16) trim()
  }
  trim()
  return best.map(({ key }) => key)
}
