import type { Evidence } from './evidence.ts'
import type { Query } from './query.ts'

/** How much a message needs of the past (R9). */
export interface Need {
  /** About how much to recall, frame included. */
  tokens: number
  /** A passage that is worth less than this share of the best would only distract. */
  floor: number
  /** It surely asks about the past, so passages that match about as fully as the best may have all the room. */
  isSure?: boolean
}

export const NEEDS = {
  nothing: { tokens: 0, floor: 1 },
  /** It touches on something that was folded. */
  lines: { tokens: 190, floor: 0.75 },
  /** One exchange has all its words, and states a figure or a name. */
  answer: { tokens: 500, floor: 0.6 },
  /** It goes back to a subject that the tail has left. */
  subject: { tokens: 700, floor: 0.3 },
  /** One exchange has all its words, and the answer is somewhere near. */
  around: { tokens: 1200, floor: 0.1 },
  /** It asks about the past, and no one passage answers it. */
  all: { tokens: 3000, floor: 0.1 },
} satisfies Record<string, Need>

/** The log odds from which a question gets a few lines, more than that, `all`, and all the room. */
const ODDS = { lines: -2.5, some: -0.7, all: 0.5, sure: 2 }
/** The request serves a message that its tail explains this well, and no worse than the folded passages do. */
const SERVED = 0.75
/** In words of substance. */
const SHORT = 8

export function needOf(query: Query, evidence: Evidence): Need {
  const { best, runnerUp, tail, wordsMatched, namesSpeaker } = evidence
  const asksOfUs = query.looksBack || namesSpeaker
  if (best === 0) return NEEDS.nothing
  if (tail >= SERVED && tail >= best && !asksOfUs) {
    // The tail may only mention what a short question asks for.
    const isOpen = query.isQuestion && !query.pointsBack && query.wordsTold === 0 && !evidence.tailStatesValue
    return isOpen && evidence.typed >= 0.95 && wordsMatched >= query.words ? NEEDS.lines : NEEDS.nothing
  }

  // "When was he born?" is about whoever the tail has just named.
  const isAboutTail = query.pointsBack && !asksOfUs && !query.isPersonal
  const odds = (isAboutTail ? -2.5 : 0) + oddsOfAskingAboutThePast(query, evidence)
  // A question about the world shares a word or two with any long conversation.
  const isAboutUs =
    asksOfUs || query.isPersonal || (evidence.known >= 0.6 && best >= 0.45 && wordsMatched >= 2)
  if (odds > ODDS.some && isAboutUs) {
    const standsOut =
      best >= (wordsMatched >= 2 ? Math.max(0.6, 0.95 * evidence.known) : 0.95) &&
      runnerUp <= (evidence.hasPhrase && evidence.statesValue ? 0.9 : 0.6) * best
    // What the assistant said is long, and is wanted whole.
    if (standsOut && query.asksAssistant) return { ...NEEDS.answer, tokens: NEEDS.all.tokens }
    if (standsOut) return evidence.statesValue ? NEEDS.answer : NEEDS.around
    const share = Math.min(1, (odds - ODDS.some) / (ODDS.all - ODDS.some))
    const tokens = NEEDS.lines.tokens * (NEEDS.all.tokens / NEEDS.lines.tokens) ** share
    return { ...NEEDS.all, tokens, isSure: odds > ODDS.sure }
  }
  const returnsToSubject =
    wordsMatched >= 3 && best >= 0.38 && best >= tail + 0.12 && evidence.wordsMissing >= 1
  if (returnsToSubject)
    return query.seeksAnswer && !(isAboutTail && query.words <= 6) ? NEEDS.subject : NEEDS.lines
  // "Write to my thesis supervisor" asks nothing, but takes it as known who that is.
  if (query.words <= SHORT && evidence.wordsMissing >= 2 && evidence.typed === best) return NEEDS.lines
  if (best <= tail) return NEEDS.nothing
  const hasAll = best >= 0.95 && wordsMatched >= 2
  const hasHalf =
    2 * wordsMatched >= query.words - query.wordsTold && (wordsMatched >= 2 || !evidence.isInPassing)
  const isAsked = query.isQuestion && odds > ODDS.lines
  return hasAll || (isAsked && (hasHalf || (best >= 0.7 && !evidence.isInPassing) || query.looksBack))
    ? NEEDS.lines
    : NEEDS.nothing
}

/** From a logistic regression of questions about the past against ordinary turns. docs/recall.md has the method. */
function oddsOfAskingAboutThePast(query: Query, evidence: Evidence): number {
  const length = Math.log2(Math.max(1, (query.words - query.wordsTold) / 6))
  return (
    -6.6 +
    4.3 * Number(query.isQuestion) -
    1.6 * Math.log2(1 + query.wordsTold) +
    (query.looksBack ? 2.4 - 1.5 * length : -2.7 * length) +
    1.5 * Number(query.isPersonal || evidence.namesSpeaker) +
    1.3 * Number(evidence.namesSpeaker) -
    3 * Number(query.asksAdvice) +
    1.5 * Math.log2(1 + Math.min(5, evidence.wordsMatched)) +
    1.9 * evidence.known +
    1.4 * evidence.typed -
    4.4 * evidence.tail
  )
}
