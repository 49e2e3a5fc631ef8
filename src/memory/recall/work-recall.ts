import type { Item } from '../../history/item.ts'
import type { Passage, Version, Work } from '../../history/passage.ts'
import { includes, subtract } from '../../history/ranges.ts'
import { seqOf, traitsOf } from '../../history/search/passage-key.ts'
import { isCourtesy, subjectTerms, substanceOf } from '../../history/search/vocabulary.ts'
import { unitsBackward, unitsForward } from '../../history/turns.ts'
import { termsOf } from '../../text/terms.ts'
import { describeWork } from '../works/describe-work.ts'
import { hasVersion, newestWhole } from '../works/draft.ts'
import { draftAt, draftsIn } from '../works/drafts.ts'
import { gatherWorks } from '../works/gather-works.ts'
import { type Mention, mentionsOf } from '../works/mention.ts'
import { isOrder, phrasesOf } from '../works/noun-phrases.ts'
import { referenceOf } from '../works/reference.ts'
import { traceWork } from '../works/trace-work.ts'
import { PART_WORDS } from '../works/work-words.ts'
import type { RecallInput } from './recall-input.ts'
import { wordingOf } from './wording.ts'

/** A second work comes too if a message refers to it within this much of the first. */
const AS_LIKELY = 1
const MOST_FOLLOW_UPS = 6
/** In words of substance. */
const LONGEST_FOLLOW_UP = 14
const MOST_REMARKS = 3
const LONGEST_REMARK_TOKENS = 150

/** The works that a message is about, or follows up on, with their versions up to the message. */
export function worksAskedAbout(input: RecallInput): Mention[] {
  const { history, scope, end, question } = input
  const direct = worksMentioned(input, question)
  if (direct.length > 0) return direct

  const followUps = [question]
  for (const { items } of unitsBackward(history, [{ from: history.start, to: end }]).take(MOST_FOLLOW_UPS)) {
    // A model that went on to use tools has read what it needs.
    if (!staysOn(followUps.at(-1)!) || items.some(({ role }) => role === 'tool')) break
    const asked = items[0]!.role === 'user' ? items[0]!.text : ''
    // A reply too large for the tail is folded at once, and "it" still means that reply.
    const made = items.filter(({ seq }) => includes(scope, seq)).flatMap((item) => draftsIn(history, item))
    const largest = made.toSorted((a, b) => a.text.length - b.text.length).at(-1)
    const [mention] = largest
      ? [{ work: traceWork(history, largest, { from: 0, to: end }), strength: 0 }]
      : worksMentioned(input, asked, items[0]!.seq)
    if (mention) {
      const terms = termsOfWork(input, mention.work)
      return followUps.every((message) => staysOn(message, terms)) ? [mention] : []
    }
    followUps.push(asked)
  }
  return []
}

/** The work that the message at `at` refers to, and a second that is as likely. None if one in the tail fits better. */
export function worksMentioned(input: RecallInput, message: string, at = input.end): Mention[] {
  const { history, scope } = input
  const reference = referenceOf(history.index, { from: 0, to: at }, message)
  const listed = input.works()
  // The user's request matches a message better than the reply to it does.
  const unlisted = [...new Set(reference.leads().flatMap((seq) => [seq, seq + 1]))]
    .filter((seq) => includes(scope, seq))
    .toSorted((a, b) => a - b)
    .flatMap((seq) => history.read(seq, seq + 1).flatMap((item) => draftsIn(history, item)))
    .filter((draft) => !listed.some((work) => hasVersion(work, draft)))
    .map((draft) => describeWork(history, draft))
    .filter(({ signs }) => signs.length > 0)
  // Of two that are as likely, the later in this list wins.
  const placed = [...unlisted, ...listed].map((work) => ({ work, seq: newestWhole(work).seq }))
  const { elsewhere = [], own = [] } = Object.groupBy(placed, ({ seq }) =>
    seq < history.start ? 'elsewhere' : 'own',
  )
  const works = [...history.inOrder(elsewhere), ...own].map(({ work }) => work)
  const mentions = mentionsOf(reference, works).toReversed()
  if (!mentions[0]) return []

  const { strength, isGuess } = mentions[0]
  const likely = mentions.slice(0, 2).filter((mention) => mention.strength >= strength - AS_LIKELY)
  const traced = likely.map((mention) => ({ ...mention, work: upToDate(input, mention.work) }))
  const rivals = gatherWorks(history, [], subtract([{ from: 0, to: at }], scope)).filter(
    (rival) => !traced.some(({ work }) => hasVersion(work, newestWhole(rival))),
  )
  const isBeaten =
    mentionsOf(reference, rivals).some((rival) => rival.strength >= strength) ||
    (isGuess && rivals.some(({ signs }) => signs.includes('ordered') || signs.includes('revised')))
  return isBeaten ? [] : traced
}

/** A list of works ends at the fold, and a work that was found by a lead has one version so far. */
function upToDate({ history, end }: RecallInput, work: Work): Work {
  const draft = draftAt(history, newestWhole(work))
  if (!draft) return work
  const earlier = work.versions.filter(({ seq }) => history.compare(seq, draft.seq) < 0)
  const traced = traceWork(history, draft, {
    from: earlier.length > 0 ? history.earliestAfter(draft.seq) : 0,
    to: end,
  })
  const versions = [...earlier.filter((version) => !hasVersion(traced, version)), ...traced.versions]
  return { ...work, versions: history.inOrder(versions) }
}

function termsOfWork({ history }: RecallInput, work: Work): Set<string> {
  return termsOf(draftAt(history, newestWhole(work))?.text.slice(0, 24_000) ?? '')
}

/** Whether a message goes on with a work that has these terms or, without them, may do so. */
function staysOn(message: string, workTerms?: ReadonlySet<string>): boolean {
  if (message.length > 1000) return false
  const words = substanceOf(message)
  if (words > LONGEST_FOLLOW_UP) return false
  if (!workTerms || isCourtesy(message)) return true
  const { pointsBack, isQuestion } = wordingOf(message)
  const terms = subjectTerms(message).filter((term) => !/^\d+$/.test(term))
  if (
    terms.some((term) => PART_WORDS.has(term)) ||
    (pointsBack && words <= (isOrder(message) ? LONGEST_FOLLOW_UP / 2 : 1))
  )
    return true
  const bringsUp = phrasesOf(message).some(({ isIndefinite }) => isIndefinite)
  if (words <= (isQuestion || bringsUp ? 0 : 2)) return true
  if (words > LONGEST_FOLLOW_UP / 2 && isQuestion) return false
  return terms.length > 1 && terms.filter((term) => workTerms.has(term)).length * 3 >= terms.length * 2
}

/** What to send of a work, most needed first: the newest version, the changes after it, and an older one that is asked for. */
export function passagesOfWork(input: RecallInput, { work, place }: Mention): Passage[] {
  const whole = work.versions.filter(({ partial }) => !partial)
  const newest = newestWhole(work)
  // Edits alone, of a file that was never seen whole, say little.
  if (newest.partial) return []
  const asked = place === undefined ? undefined : whole.at(place)
  const changes = work.versions.slice(work.versions.indexOf(newest) + 1)
  const passageOf = (version: Version, note: Passage['note']): Passage => ({
    ...rangeToSend(input, version),
    note,
  })
  return [
    ...(asked && asked !== newest ? [passageOf(asked, 'superseded')] : []),
    passageOf(newest, 'newest'),
    ...changes.map((change) => passageOf(change, 'change')),
    ...remarksOn(input, work),
  ].filter(({ seq }) => includes(input.scope, seq))
}

/** A reply's few words around a version say what it changed, so they come too. */
function rangeToSend({ history }: RecallInput, { itemId, seq, from, to }: Version): Passage {
  const [item] = history.read(seq, seq + 1)
  const isAll = item && to <= item.text.length && item.text.length - (to - from) <= 400
  return isAll ? { itemId, seq, from: 0, to: item.text.length } : { itemId, seq, from, to }
}

/** The short turns since the newest version that go on with the work or name it: "keep that one", "drop step 4". */
function remarksOn(input: RecallInput, work: Work): Passage[] {
  const { history, end } = input
  const newest = newestWhole(work)
  const later = { from: newest.seq < history.start ? 0 : newest.seq + 1, to: end }
  const isLater = (seq: number): boolean => history.compare(seq, newest.seq) > 0
  const terms = termsOfWork(input, work)
  const turns: Item[][] = []
  for (const { items } of unitsForward(history, [{ from: newest.seq + 1, to: end }]).take(MOST_REMARKS + 1)) {
    if (items[0]!.role !== 'user') continue
    if (!isLater(items[0]!.seq) || !staysOn(items[0]!.text, terms)) break
    turns.push(items)
  }
  const named = work.nouns
    .flatMap((noun) => history.index.find([noun], later, 50))
    .filter((key) => traitsOf(key).isTyped && isLater(seqOf(key)))
    .slice(0, 4 * MOST_REMARKS)
    .map((key) => history.read(seqOf(key), Math.min(end, seqOf(key) + 2)))
    .filter(([asked]) => {
      const isRemark = asked && asked.tokens <= LONGEST_REMARK_TOKENS && !/[?？]/.test(asked.text)
      const [mention] = isRemark ? mentionsOf(referenceOf(history.index, later, asked.text), [work]) : []
      return mention && !mention.isGuess
    })
  return [...turns, ...named.slice(0, MOST_REMARKS)]
    .flatMap((items) => items.slice(0, 2))
    .filter(
      (item) => (item.role === 'user' || item.role === 'assistant') && item.tokens <= LONGEST_REMARK_TOKENS,
    )
    .map(({ id, seq, text }) => ({ itemId: id, seq, from: 0, to: text.length }))
}
