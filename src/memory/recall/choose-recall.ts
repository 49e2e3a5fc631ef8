import type { Passage } from '../../history/passage.ts'
import { includes } from '../../history/ranges.ts'
import { isCourtesy } from '../../history/search/vocabulary.ts'
import { unitsBackward } from '../../history/turns.ts'
import type { Mention } from '../works/mention.ts'
import { isOrder } from '../works/noun-phrases.ts'
import { createFiller, type Filler } from './fill.ts'
import { type Need, needOf, NEEDS } from './need.ts'
import { isFollowUp, queryOf, withPreviousTurn } from './query.ts'
import type { RecallInput } from './recall-input.ts'
import { fitRecall } from './render-recall.ts'
import { Search } from './search.ts'
import { Selection } from './selection.ts'
import { passagesOfWork, worksAskedAbout, worksMentioned } from './work-recall.ts'

const PREFERENCE_TOKENS = 400
/** A preference with this share of the best match applies, though no advice was asked for. */
const APPLIES = 0.35
/** Past its usual size, a recall takes only passages that have this share of the best match. */
const FULL_ENOUGH = 0.5
/** In words of substance. A longer question about the past ranges over more than one work. */
const LONGEST_ABOUT_WORK = 8

/** What a message needs of the past, best first (R9). Rendered, it fits the room. */
export function chooseRecall(input: RecallInput): Passage[] {
  if (input.scope.length === 0 || isCourtesy(input.question.slice(0, 2000))) return []
  const selection = new Selection(input)
  const query = queryOf(input.question)
  const search = new Search(input, selection, query)
  const need = needOf(query, search.evidence)
  const ranges = query.looksBack && query.isQuestion && query.words > LONGEST_ABOUT_WORK
  const mentions = ranges ? [] : worksAskedAbout(input)
  const fill = createFiller(input, selection, query, mentions)

  if (mentions.length > 0) {
    // A question may only seem to be about the work, so its best matches go first.
    const isAsking = query.isQuestion && need.tokens >= NEEDS.answer.tokens
    if (isAsking) fill(search.ranked(NEEDS.lines.floor), Math.min(NEEDS.answer.tokens, input.room / 5))
    takeWorks(input, selection, mentions)
    if (!isAsking && !query.asksAdvice) return fitRecall(input, selection.groups)
  }
  takePreferences(need, search, fill)
  const followUp = need.tokens < NEEDS.answer.tokens ? followUpSearch(input, selection, search) : undefined
  if (followUp) fill(followUp.ranked(NEEDS.answer.floor), NEEDS.answer.tokens)
  else if (need === NEEDS.nothing) fill(search.introductions(), NEEDS.lines.tokens)
  else meet(need, search, fill)
  return fitRecall(input, selection.groups)
}

/** What a model finds when it searches the past itself. By that it has shown its need. */
export function searchRecall(input: RecallInput): Passage[] {
  const selection = new Selection(input)
  const search = new Search(input, selection, { ...queryOf(input.question), seeksAnswer: true })
  const mentions = worksMentioned(input, input.question)
  takeWorks(input, selection, mentions)
  meet({ ...NEEDS.all, isSure: true }, search, createFiller(input, selection, search.query, mentions))
  return fitRecall(input, selection.groups)
}

function takePreferences({ tokens }: Need, search: Search, fill: Filler): void {
  const { query, evidence } = search
  if (query.asksAdvice) {
    const isOnKnownSubject = tokens > 0 || evidence.known >= 0.9
    fill(search.preferences(), isOnKnownSubject ? PREFERENCE_TOKENS : NEEDS.lines.tokens)
  } else if (tokens >= NEEDS.subject.tokens && !query.looksBack) {
    const applying = search.preferences().filter(({ match }) => match >= APPLIES)
    fill(applying.slice(0, 2), PREFERENCE_TOKENS)
  }
}

function meet({ tokens, floor, isSure }: Need, search: Search, fill: Filler): void {
  const ranked = tokens > NEEDS.around.tokens ? search.widened(floor) : search.ranked(floor)
  fill(ranked, tokens)
  const full = ranked.filter(({ match }) => match >= FULL_ENOUGH)
  if (isSure) fill(full, Infinity)
}

/** "And the second one?" is read with the turn before it, if that turn drew on the past. */
function followUpSearch(input: RecallInput, selection: Selection, { query }: Search): Search | undefined {
  if (!query.isQuestion || !isFollowUp(query) || isOrder(input.question)) return undefined
  const [previous] = unitsBackward(input.history, [{ from: input.history.start, to: input.end }])
  const asked = previous?.items[0]
  if (!previous || asked?.role !== 'user') return undefined
  const before = new Search({ ...input, end: asked.seq }, selection, queryOf(asked.text))
  const drewOnPast =
    before.query.looksBack || needOf(before.query, before.evidence).tokens >= NEEDS.answer.tokens
  const isNeeded = drewOnPast || includes(input.scope, asked.seq)
  return isNeeded ? new Search(input, selection, withPreviousTurn(query, previous.items)) : undefined
}

function takeWorks(input: RecallInput, selection: Selection, mentions: readonly Mention[]): void {
  for (const mention of mentions) {
    for (const passage of passagesOfWork(input, mention)) {
      if (selection.holds(passage) || selection.take(passage)) continue
      // The likeliest is cut short when it is rendered, and says so (W1).
      if (passage.note === 'newest' && mention === mentions[0]) selection.add([passage])
    }
  }
}
