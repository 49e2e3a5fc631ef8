import type { Item } from '../../history/item.ts'
import type { Passage, Version, Work } from '../../history/passage.ts'
import { includes, subtract } from '../../history/ranges.ts'
import { seqOf, traitsOf } from '../../history/search/passage-key.ts'
import { isCourtesy, subjectTerms } from '../../history/search/vocabulary.ts'
import { unitsBackward, unitsForward } from '../../history/turns.ts'
import { termsOf } from '../../text/terms.ts'
import { describeWork } from '../works/describe-work.ts'
import { isSameVersion, newestWhole } from '../works/draft.ts'
import { draftAt, draftsIn } from '../works/drafts.ts'
import { gatherWorks } from '../works/gather-works.ts'
import { bestMention, type Mention, mentionOf, referenceOf } from '../works/mention.ts'
import { isOrder, phrasesOf } from '../works/noun-phrases.ts'
import { traceWork } from '../works/trace-work.ts'
import { PART_WORDS } from '../works/work-words.ts'
import { queryOf } from './query.ts'
import type { RecallInput } from './recall-input.ts'

const MOST_FOLLOW_UPS = 6
/** In words of substance. */
const LONGEST_FOLLOW_UP = 14
const MOST_REMARKS = 3
const LONGEST_REMARK_TOKENS = 150

/**
 * The work that a message is about, or follows up on, with its versions up to the message. `leads` are the positions
 * that match the message best: they find a work that is too old or too plain to be listed.
 */
export function workAskedAbout(input: RecallInput, leads: readonly number[]): Mention | undefined {
  const { history, scope, end } = input
  const direct = mentionIn(input, input.question, leads)
  if (direct) return direct

  let messages = [input.question]
  for (const { items } of unitsBackward(history, [{ from: history.start, to: end }]).take(MOST_FOLLOW_UPS)) {
    if (!staysOn(messages.at(-1)!)) return undefined
    const asked = items[0]!.role === 'user' ? items[0]!.text : ''
    // A reply too large for the tail is folded at once, and "it" still means that reply.
    const made = items.filter(({ seq }) => includes(scope, seq)).flatMap((item) => draftsIn(history, item))
    const largest = made.toSorted((a, b) => a.text.length - b.text.length).at(-1)
    const mention = largest
      ? { work: traceWork(history, largest, { from: 0, to: end }), strength: 0 }
      : mentionIn(input, asked, [])
    if (mention) {
      const terms = termsOf(draftAt(history, newestWhole(mention.work))?.text.slice(0, 24_000) ?? '')
      return messages.every((message) => staysOn(message, terms)) ? mention : undefined
    }
    messages = [...messages, asked]
  }
  return undefined
}

/** The work that a message itself refers to, unless one that the request holds fits it better. */
export function mentionIn(
  input: RecallInput,
  message: string,
  leads: readonly number[],
): Mention | undefined {
  const { history, scope, end } = input
  const reference = referenceOf(message)
  const listed = input.works()
  // The user's request matches a question better than the reply to it does.
  const unlisted = [...new Set(leads.flatMap((seq) => [seq, seq + 1]))]
    .filter((seq) => includes(scope, seq))
    .toSorted((a, b) => a - b)
    .flatMap((seq) => history.read(seq, seq + 1).flatMap((item) => draftsIn(history, item)))
    .filter((draft) => !listed.some((work) => work.versions.some((version) => isSameVersion(version, draft))))
    .map((draft) => describeWork(history, draft))
    .filter(({ standing }) => standing > 0)
  const mention = bestMention(reference, [...unlisted, ...listed])
  const draft = mention && draftAt(history, newestWhole(mention.work))
  if (!draft) return undefined

  const isListed = listed.includes(mention.work)
  const traced = traceWork(history, draft, { from: isListed ? draft.seq : 0, to: end })
  const earlier = isListed ? mention.work.versions.filter(({ seq }) => seq < draft.seq) : []
  const work = { ...mention.work, versions: [...earlier, ...traced.versions] }
  const tail = subtract([{ from: 0, to: end }], scope)
  const rival = bestMention(reference, gatherWorks(history, [], tail))
  const isRival = rival && !work.versions.some((version) => isSameVersion(version, newestWhole(rival.work)))
  return isRival && rival.strength >= mention.strength ? undefined : { ...mention, work }
}

/** Whether a message goes on with a work that has these terms or, without them, may do so. */
function staysOn(message: string, workTerms?: ReadonlySet<string>): boolean {
  if (isCourtesy(message)) return true
  const { words, pointsBack, isQuestion } = queryOf(message)
  if (words > LONGEST_FOLLOW_UP) return false
  if (!workTerms) return true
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
  const asked = place === undefined ? undefined : whole.at(place)
  const changes = work.versions.slice(work.versions.indexOf(newest) + 1)
  const passageOf = (version: Version, note: Passage['note']): Passage => ({
    ...rangeToSend(input, version),
    note,
  })
  return [
    ...(asked && asked !== newest ? [passageOf(asked, 'superseded')] : []),
    passageOf(newest, newest.partial ? 'change' : 'newest'),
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
function remarksOn({ history, end }: RecallInput, work: Work): Passage[] {
  const newest = newestWhole(work)
  const later = { from: newest.seq + 1, to: end }
  const terms = termsOf(draftAt(history, newest)?.text.slice(0, 24_000) ?? '')
  const turns: Item[][] = []
  for (const { items } of unitsForward(history, [later]).take(MOST_REMARKS + 1)) {
    if (items[0]!.role !== 'user') continue
    if (!staysOn(items[0]!.text, terms)) break
    turns.push(items)
  }
  const named = work.nouns
    .flatMap((noun) => history.index.find([noun], later, 50))
    .filter((key) => traitsOf(key).isTyped)
    .map((key) => history.read(seqOf(key), Math.min(end, seqOf(key) + 2)))
    .filter(([asked]) => asked && !/[?？]/.test(asked.text) && mentionOf(referenceOf(asked.text), work))
  return [...turns, ...named.slice(0, MOST_REMARKS)]
    .flatMap((items) => items.slice(0, 2))
    .filter(
      (item) => (item.role === 'user' || item.role === 'assistant') && item.tokens <= LONGEST_REMARK_TOKENS,
    )
    .map(({ id, seq, text }) => ({ itemId: id, seq, from: 0, to: text.length }))
}
