import { includes } from '../../history/ranges.ts'
import { type PassageKey, seqOf, traitsOf } from '../../history/search/passage-key.ts'
import type { Query } from './query.ts'
import type { RecallInput } from './recall-input.ts'

export interface Ranked {
  key: PassageKey
  /** Its own match, and its worth for its size with what it borrows. Each is a share of the best. */
  match: number
  value: number
}

/** An answer rarely repeats the words of its question, so an item borrows from those one and two places away. */
const FROM_BEFORE = [0.3, 0.25]
const FROM_AFTER = [0.3, 0.1]
/** It also borrows from the best match within a few places, since a subject lasts a while. */
const FROM_SUBJECT = 0.5
const SUBJECT_ITEMS = 4
/** The matches that are ranked in full, and those whose neighbours join them without a match of their own. */
const SHORTLIST = 300
const SEEDS = 10
/** Facts mostly come from the user, unless the question names who said them. A piece of a long reply has the fewest. */
const FAVOUR = { user: 1.8, namedSpeaker: 2, longReply: 0.5 }
/** A long reply repeats its question at length, so it has to match better by more. */
const CLEARLY_FULLER = { longReply: 1.5, other: 1.1 }

/** Passages by what they give for their size. `spoken` has the items of a speaker whom the query names. No item is read. */
export function rank(
  { history, scope }: RecallInput,
  query: Query,
  scores: ReadonlyMap<PassageKey, number>,
  spoken: ReadonlySet<number>,
): Ranked[] {
  const scoreOf = (key: PassageKey): number => scores.get(key) ?? 0

  function favourOf(key: PassageKey): number {
    const { tokens, isTyped, isOfLongReply } = traitsOf(key)
    const favour = (isOfLongReply && !query.asksAssistant ? FAVOUR.longReply : 1) / Math.sqrt(tokens + 5)
    if (spoken.size > 0) return spoken.has(seqOf(key)) ? favour * FAVOUR.namedSpeaker : favour
    return isTyped && !query.asksAssistant ? favour * FAVOUR.user : favour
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
  const steps = Array.from({ length: 2 * SUBJECT_ITEMS + 1 }, (_, at) => at - SUBJECT_ITEMS)
  const near = new Set(
    bestOf(lent.keys(), lentBy, query.seeksAnswer ? SEEDS : 0).flatMap((seq) =>
      steps.map((step) => seq + step),
    ),
  )
  const neighbours = [...near]
    .filter((seq) => includes(scope, seq))
    .flatMap((seq) => history.index.opening(seq) ?? [])
  const ranked = bestOf(new Set([...shortlist, ...neighbours]), valueOf, Infinity)
  // A match that is clearly fuller than the leaders comes first, whatever its size or author.
  const leading = Math.max(...ranked.slice(0, 2).map(scoreOf))
  const fullest = bestOf(scores.keys(), scoreOf, 2)
  const first = fullest.filter(
    (key) =>
      scoreOf(key) >
      leading * CLEARLY_FULLER[traitsOf(key).isOfLongReply && query.isPersonal ? 'longReply' : 'other'],
  )
  const [bestScore, bestValue] = [scoreOf(fullest[0] ?? 0), valueOf(ranked[0] ?? 0)]
  return [...new Set([...first, ...ranked])].map((key) => ({
    key,
    match: scoreOf(key) / bestScore,
    value: first.includes(key) ? 1 : valueOf(key) / bestValue,
  }))
}

/** Best first, and of equals the newest. */
export function bestOf(keys: Iterable<number>, valueOf: (key: number) => number, most: number): number[] {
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
