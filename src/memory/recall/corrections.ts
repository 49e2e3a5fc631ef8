import type { Item } from '../../history/item.ts'
import type { Passage } from '../../history/passage.ts'
import { includes } from '../../history/ranges.ts'
import { CORRECTION, MARKERS } from '../../history/search/markers.ts'
import { partOf, type PassageKey, seqOf, traitsOf } from '../../history/search/passage-key.ts'
import { isCourtesy, subjectTerms } from '../../history/search/vocabulary.ts'
import { termsOf } from '../../text/terms.ts'
import { memoize } from '../memoize.ts'
import { isTask } from '../pins/lasting-rules.ts'
import type { RecallInput } from './recall-input.ts'
import { haveRivalNumbers, type Values, valuesOf } from './values.ts'

/** What each sign adds to a link. A correction often shares no word with what it corrects, so no one sign is needed. */
const SIGNS = {
  /** It says that something was wrong, or that something has changed. */
  correction: 3,
  change: 1.5,
  /** How the values that the two give agree: both are dates, say. */
  sameKind: 2.5,
  rivalNumbers: 2,
  rivalNames: 1.5,
  unitLeftOut: 1,
  noValues: 0.5,
  unclear: 0,
  otherKind: -2,
  /** It repeats a word of the statement, if only the month. */
  sharesWord: 1.5,
  /** It is one of the next pieces of news that the user told, one of the next two dozen, or just not far off. */
  next: 3.5,
  soon: 2,
  near: 1,
  /** A correction is short and asks nothing, and a long statement has too much in it to say what is meant. */
  long: -2,
  asks: -2.5,
  longStatement: -1,
}
const LINKED = 3.5
const MOST_LINKED = 6
/** News is counted apart from other messages, since in a working chat the next may be hours away. */
const NEWS = { next: 2, soon: 24 }
/** In items after the statement. */
const DISTANCE = { near: 16, scanned: 400 }
/** Of the messages with each marker, this many of the nearest are read, and as many of the newest. */
const MOST_READ = 30
/** The longest message that is read for each marker, in tokens. A longer one has words to be found by. */
const LONGEST = { correction: 130, change: 45, remark: 45 }
/** In characters. A brief statement says one thing, so news that follows it is likelier to be about that. */
const STATEMENT = { brief: 160, long: 300 }
const CUE_REACH = 140
/** It names its own subject, where a correction leaves that to be understood. */
const SELF_CONTAINED = /^(?:my|our) (?:\S+ ){1,4}(?:is|are) /i

/**
 * Finds the user's later messages that may correct `text`, which is from `statement`, surest first (W3). In doubt, it
 * links. Those with no cue are looked for only if the statement `isAnswer`: the best that there is to the question.
 * They have no note unless their values show that they correct it.
 */
type CorrectionFinder = (statement: Item, text: string, isAnswer: boolean) => Passage[]

export function createCorrectionFinder({ history, scope, end, question }: RecallInput): CorrectionFinder {
  const itemAt = (seq: number): Item => history.read(seq, seq + 1)[0]!
  // Several statements have the same later messages.
  const read = memoize((key: PassageKey) => {
    const item = itemAt(seqOf(key))
    const text = item.text.slice(0, 8 * LONGEST.correction)
    // In a long message, the new value follows the cue.
    const from = text.length > CUE_REACH ? Math.max(0, text.search(CORRECTION)) : 0
    return {
      item,
      values: valuesOf(text.slice(from, from + CUE_REACH)),
      terms: termsOf(text),
      asks: /[?？؟]\s*$/.test(text) || isTask(text),
    }
  })
  const isNews = memoize((key: PassageKey) => {
    const { item, asks } = read(key)
    return (
      !asks &&
      !SELF_CONTAINED.test(item.text) &&
      !isCourtesy(item.text) &&
      !takesUp(item.text, itemAt(item.seq - 1))
    )
  })

  /** Oldest first. */
  function marked(marker: keyof typeof LONGEST, from: number, to: number, limit: number): PassageKey[] {
    return history.index
      .find([MARKERS[marker]], { from, to: Math.min(to, end) }, limit)
      .filter(
        (key) => partOf(key) === 0 && traitsOf(key).tokens <= LONGEST[marker] && includes(scope, seqOf(key)),
      )
      .toReversed()
  }

  return (statement, text, isAnswer) => {
    const from = statement.seq + 1
    const nearest = (marker: keyof typeof LONGEST): PassageKey[] =>
      marked(marker, from, from + DISTANCE.scanned, DISTANCE.scanned).slice(0, MOST_READ)
    const isBrief = statement.text.length <= STATEMENT.brief
    const news = (isAnswer ? nearest('remark') : [])
      .values()
      .filter((key) => history.areTogether(statement.seq, seqOf(key)) && isNews(key))
      .take(NEWS.soon)
      .toArray()
    const cues = new Map<PassageKey, 'correction' | 'change' | undefined>(news.map((key) => [key, undefined]))
    for (const cue of ['change', 'correction'] as const) {
      const newest = marked(cue, history.earliestAfter(statement.seq), end, MOST_READ)
      for (const key of [...nearest(cue), ...newest])
        if (history.compare(seqOf(key), statement.seq) > 0) cues.set(key, cue)
    }
    const stated = valuesOf(text)
    const statedTerms = subjectTerms(text)
    // A name that the question has is its subject, and not the answer.
    stated.names = stated.names.filter((name) => !question.includes(name))

    const links = [...cues].flatMap(([key, cue]) => {
      const { item, values, terms, asks } = read(key)
      const agreement = agreementOf(stated, values)
      const place = news.indexOf(key)
      const isNear = place >= 0 || Math.abs(item.seq - statement.seq) <= DISTANCE.near
      const strength =
        (cue ? SIGNS[cue] : 0) +
        SIGNS[agreement] +
        (isBrief && statedTerms.some((term) => terms.has(term)) ? SIGNS.sharesWord : 0) +
        (place >= 0 && isBrief ? SIGNS[place < NEWS.next ? 'next' : 'soon'] : SIGNS.near * Number(isNear)) +
        (traitsOf(key).tokens > LONGEST.change ? SIGNS.long : 0) +
        (asks && cue !== 'correction' ? SIGNS.asks : 0) +
        (statement.text.length > STATEMENT.long ? SIGNS.longStatement : 0)
      const passage: Passage = { itemId: item.id, seq: item.seq, from: 0, to: item.text.length }
      if (cue || agreement === 'sameKind') passage.note = 'correction'
      // The marker may be from the first passage of a long message.
      return strength >= LINKED && item.tokens <= LONGEST.correction ? { passage, strength } : []
    })
    return links
      .toSorted((a, b) => b.strength - a.strength || a.passage.seq - b.passage.seq)
      .slice(0, MOST_LINKED)
      .map(({ passage }) => passage)
  }
}

/** Most of its words are those of the reply before it, so it answers that. */
function takesUp(text: string, reply: Item): boolean {
  const [terms, replied] = [subjectTerms(text), termsOf(reply.text.slice(0, 4000))]
  return terms.filter((term) => replied.has(term)).length * 2 > terms.length
}

function agreementOf(stated: Values, given: Values): keyof typeof SIGNS {
  if (given.kinds.some((kind) => kind !== 'number' && stated.kinds.includes(kind))) return 'sameKind'
  // A unit goes without saying the second time.
  if (given.kinds.includes('number') && haveRivalNumbers(stated, given))
    return stated.kinds.includes('number') ? 'rivalNumbers' : 'unitLeftOut'
  if (stated.names.length > 0 && given.names.some((name) => !stated.names.includes(name))) return 'rivalNames'
  if (given.kinds.length === 0) return stated.kinds.length === 0 ? 'noValues' : 'unclear'
  return given.kinds.includes('number') && stated.kinds.length > 0 ? 'unclear' : 'otherKind'
}
