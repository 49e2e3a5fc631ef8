import type { ReadonlyHistory } from '../../history/history.ts'
import type { Work } from '../../history/passage.ts'
import type { Range } from '../../history/ranges.ts'
import { seqOf } from '../../history/search/passage-key.ts'
import { subjectTerms } from '../../history/search/vocabulary.ts'
import { type Draft, newestWhole } from './draft.ts'
import { draftAt, draftsIn } from './drafts.ts'
import { nameTermsOf } from './likeness.ts'
import { WorkSet } from './work-set.ts'

type Searchable = Pick<ReadonlyHistory, 'read' | 'index'> & {
  /** The order in time of two positions, where that is not their own. */
  compare?(a: number, b: number): number
}

const PROBES = 12
const PER_PROBE = 48
const MOST_BY_PROBES = 6
const MOST_BY_NAME = 24
/** A rewrite on request can share few rare words with its original, but it comes straight after it. */
const NEARBY = 4
/** A work drifts as it is revised, so the search goes on from each newer version that it finds. */
const MOST_HOPS = 4

/** The work that a draft is a version of, as far as the items in `range` show. It asks the index, and reads little. */
export function traceWork(history: Searchable, draft: Draft, range: Range): Work {
  const drafts = new Map<number, Draft[]>([[draft.seq, [draft]]])
  const compare = (a: number, b: number): number => history.compare?.(a, b) ?? a - b
  let newest = draft
  for (let hop = 1; ; hop++) {
    for (const seq of placesLike(history, newest, range)) {
      if (drafts.has(seq) || seq < range.from || seq >= range.to) continue
      drafts.set(
        seq,
        history.read(seq, seq + 1).flatMap((item) => draftsIn(history, item)),
      )
    }
    const set = new WorkSet(history)
    for (const [, own] of [...drafts].toSorted(([a], [b]) => compare(a, b)))
      for (const one of own) set.add(one)
    const work = set.workOf(draft)
    const next = draftAt(history, newestWhole(work))
    if (!next || compare(next.seq, newest.seq) <= 0 || hop === MOST_HOPS) return work
    newest = next
  }
}

/** Where other versions may be: nearby, under the same name, or with several of the draft's rarer terms. */
function placesLike({ index }: Searchable, draft: Draft, range: Range): number[] {
  const name = [
    ...nameTermsOf(draft.kind === 'file' ? draft.name!.split(/[\\/]/).at(-1)! : (draft.name ?? '')),
  ]
  const named = name.length > 0 ? index.find(name.slice(0, 6), range, 4 * MOST_BY_NAME).map(seqOf) : []
  const byName = [...new Set(named)].slice(0, MOST_BY_NAME)
  // A file's path is in the call that read it, and its text in a result just after.
  const nearby = (seqs: readonly number[], reach: number): number[] =>
    seqs.flatMap((seq) => Array.from({ length: reach }, (_, step) => seq + step + 1))
  const results = draft.kind === 'file' ? nearby(byName, 3) : []

  const hits = new Map<number, number>()
  for (const probe of probesOf(draft.text)) {
    const seqs = new Set(index.find([probe], range, PER_PROBE).map(seqOf))
    for (const seq of seqs) hits.set(seq, (hits.get(seq) ?? 0) + 1 / Math.sqrt(seqs.size))
  }
  const least = (hits.get(draft.seq) ?? 0) / 4
  const alike = [...hits]
    .filter(([seq, score]) => seq !== draft.seq && score >= least)
    .toSorted(([a, x], [b, y]) => y - x || b - a)
  const byProbes = alike.slice(0, MOST_BY_PROBES).map(([seq]) => seq)
  const newestAlike = alike
    .map(([seq]) => seq)
    .toSorted((a, b) => b - a)
    .slice(0, 2)
  return [
    ...nearby([draft.seq], NEARBY),
    draft.seq - 1,
    draft.seq - 2,
    ...byName,
    ...results,
    ...byProbes,
    ...newestAlike,
  ]
}

/** The longest term of each stretch of a text: long terms tend to be rare. */
function probesOf(text: string): Set<string> {
  const terms = [...new Set(subjectTerms(text.slice(0, 12_000)))]
  const step = Math.ceil(terms.length / PROBES)
  const probes = new Set<string>()
  for (let at = 0; at < terms.length; at += step) {
    probes.add(terms.slice(at, at + step).reduce((a, b) => (b.length > a.length ? b : a)))
  }
  return probes
}
