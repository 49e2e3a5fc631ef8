import { includes } from '../../history/ranges.ts'
import { MARKERS } from '../../history/search/markers.ts'
import { type PassageKey, seqOf, traitsOf } from '../../history/search/passage-key.ts'
import { subjectTerms } from '../../history/search/vocabulary.ts'
import { type Evidence, evidenceOf } from './evidence.ts'
import { type Match, match, scoresOf } from './match.ts'
import type { Query } from './query.ts'
import { bestOf, rank, type Ranked } from './rank.ts'
import type { RecallInput } from './recall-input.ts'
import type { Selection } from './selection.ts'

const MOST_SPOKEN = 400
/** A question rarely has the words of its answer, so the best passages lend it some of theirs. */
const LENDING = { passages: 5, match: 0.4, candidates: 40, terms: 20, weight: 0.15 }
const MOST_PREFERENCES = 3
/** A name that no more passages than this have is worth explaining when it comes up again. */
const RARE_NAME = 4

/** What the index has for one query. */
export class Search {
  readonly query: Query
  readonly evidence: Evidence
  readonly #input: RecallInput
  readonly #selection: Selection
  readonly #matches: Match[]
  readonly #scores: Map<PassageKey, number>
  readonly #bestScore: number
  readonly #spoken: Set<number>

  constructor(input: RecallInput, selection: Selection, query: Query) {
    const { index } = input.history
    const span = { from: 0, to: input.end }
    this.#input = input
    this.#selection = selection
    this.query = query
    this.#matches = match(index, span, query.clues)
    this.#scores = scoresOf(this.#matches, this.#isInScope)
    this.#bestScore = this.#scores.values().reduce((a, b) => Math.max(a, b), 0) || 1
    this.#spoken = new Set(query.speakers.flatMap((term) => index.find([term], span, MOST_SPOKEN)).map(seqOf))
    const evidence = evidenceOf(input, query, this.#matches, (key) => selection.textOf(key))
    this.evidence = { ...evidence, namesSpeaker: this.#spoken.size > 0 }
  }

  /** The passages that are worth at least `floor` of the best. */
  ranked(floor: number, scores = this.#scores, query = this.query): Ranked[] {
    return rank(this.#input, query, scores, this.#spoken).filter(
      ({ value, match }) => value >= floor || match > 0.95,
    )
  }

  /** The same, once the best passages have lent the query their rarer words. */
  widened(floor: number): Ranked[] {
    const own = new Set(this.query.clues.flatMap(({ terms }) => terms))
    // Only a passage that matches can lend, so its neighbours need not be looked up.
    const lent = this.ranked(floor, this.#scores, { ...this.query, seeksAnswer: false })
      .filter(({ match }) => match >= LENDING.match)
      .slice(0, LENDING.passages)
      .flatMap(({ key }) => [...new Set(subjectTerms(this.#selection.textOf(key)))])
      .filter((term) => !own.has(term))
    const uses = Map.groupBy(lent, (term) => term)
    const usesOf = (term: string): number => uses.get(term)!.length
    const clues = [...uses.keys()]
      .toSorted((a, b) => usesOf(b) * b.length - usesOf(a) * a.length)
      .slice(0, LENDING.candidates)
      .map((term) => ({ terms: [term], weight: LENDING.weight, isAsked: true }))
    const worthOf = ({ clue, worth }: Match): number => worth * usesOf(clue.terms[0]!)
    const borrowed = match(this.#input.history.index, { from: 0, to: this.#input.end }, clues)
      .filter(({ keys }) => keys.size > 1)
      .toSorted((a, b) => worthOf(b) - worthOf(a))
      .slice(0, LENDING.terms)
    const ranked = this.ranked(floor, scoresOf([...this.#matches, ...borrowed], this.#isInScope))
    return ranked.map((one) => ({ ...one, match: this.#matchOf(one.key) }))
  }

  /** What the user said that they prefer, closest to the query first. They rarely repeat it when they ask for advice. */
  preferences(): Ranked[] {
    const { history, end } = this.#input
    const keys = history.index.find([MARKERS.preference], { from: 0, to: end }, 100).filter(this.#isInScope)
    const best = bestOf(
      keys,
      (key) => this.#scoreOf(key) / Math.sqrt(traitsOf(key).tokens + 100),
      MOST_PREFERENCES,
    )
    return best.map((key) => ({ key, match: this.#matchOf(key), value: 1 }))
  }

  /** What the user said of a person or thing that the message names, and the tail does not. */
  introductions(): Ranked[] {
    return this.#matches
      .filter(({ clue, keys }) => clue.isName && keys.values().every(this.#isInScope))
      .map(({ keys }) => [...keys].filter((key) => traitsOf(key).isTyped))
      .filter((keys) => keys.length <= RARE_NAME)
      .flatMap((keys) => bestOf(keys, this.#scoreOf, 1))
      .map((key) => ({ key, match: 1, value: 1 }))
  }

  readonly #scoreOf = (key: PassageKey): number => this.#scores.get(key) ?? 0
  readonly #matchOf = (key: PassageKey): number => this.#scoreOf(key) / this.#bestScore
  readonly #isInScope = (key: PassageKey): boolean => includes(this.#input.scope, seqOf(key))
}
