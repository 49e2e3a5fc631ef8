import type { Item } from '../../history/item.ts'
import type { Passage } from '../../history/passage.ts'
import { includes } from '../../history/ranges.ts'
import { MARKERS, markersOf } from '../../history/search/markers.ts'
import { partOf, type PassageKey, seqOf, traitsOf } from '../../history/search/passage-key.ts'
import { subjectTerms } from '../../history/search/vocabulary.ts'
import { sentencesOf } from '../../text/sentences.ts'
import type { RecallInput } from './recall-input.ts'
import { haveLikeNumbers, valueKindsOf } from './value-kinds.ts'

/** What each sign adds to a link. A correction often shares no word with what it corrects, so no one sign is needed. */
const SIGNS = {
  /** It says that something was wrong, or that something has changed. */
  correction: 3,
  change: 1.5,
  /** How the values that the two give agree: both are dates, say. */
  sameKind: 2.5,
  likeNumbers: 2,
  noValues: 0.5,
  unitLeftOut: 1,
  unclear: 0,
  otherKind: -2,
  rareWord: 1.5,
  next: 1.5,
  near: 1,
  /** A correction is short and asks nothing, and a long statement has too much in it to say what is meant. */
  long: -2,
  asks: -2.5,
  longStatement: -1,
}
const LINKED = 3.5
const MOST_LINKED = 4
/** In items after the statement. */
const DISTANCE = { next: 4, near: 16, soon: 160 }
const MOST_SCANNED = 60
const TOKENS = { uncued: 36, short: 45, longest: 130 }
const LONG_STATEMENT = 300
const CUE_REACH = 140
/** A word is rare if no more of the user's messages than this have it after the statement. */
const RARE = 4

/** The user's later messages that correct `text`, which is from `statement`, oldest first (W3). In doubt, it links. */
export function correctionsOf(input: RecallInput, statement: Item, text: string): Passage[] {
  const statesKind = valueKindsOf(text).some((kind) => kind !== 'number')
  const candidates = candidatesAfter(input, statement.seq, statesKind ? DISTANCE.near : 0)
  if (candidates.length === 0) return []
  const { history, end } = input
  const rare = [...new Set(subjectTerms(text).filter((term) => !/\d/.test(term)))]
    .slice(0, 12)
    .map((term) => history.index.find([term], { from: statement.seq + 1, to: end }, 8 * RARE))
    .map((keys) => keys.filter((key) => traitsOf(key).isTyped))
    .filter((keys) => keys.length <= RARE)

  const links = candidates.flatMap(([key, cue]) =>
    history
      .read(seqOf(key), seqOf(key) + 1)
      .filter((item) => item.text.length <= 8 * TOKENS.longest)
      .map((item) => {
        const distance = item.seq - statement.seq
        const agreement = agreementOf(text, fromCue(item.text))
        const strength =
          cue +
          SIGNS[agreement] +
          // With no cue, a number alone is no sign.
          (cue === 0 && agreement !== 'sameKind' ? SIGNS.otherKind : 0) +
          (cue > 0 && rare.some((keys) => keys.includes(key)) ? SIGNS.rareWord : 0) +
          (distance <= DISTANCE.next ? SIGNS.next : distance <= DISTANCE.near ? SIGNS.near : 0) +
          (item.tokens > TOKENS.short ? SIGNS.long : 0) +
          (/[?？]\s*$/.test(item.text) && cue < SIGNS.correction ? SIGNS.asks : 0) +
          (statement.text.length > LONG_STATEMENT ? SIGNS.longStatement : 0)
        return { item, strength }
      }),
  )
  return links
    .filter(({ strength }) => strength >= LINKED)
    .toSorted((a, b) => b.strength - a.strength || a.item.seq - b.item.seq)
    .slice(0, MOST_LINKED)
    .map(({ item }): Passage => ({
      itemId: item.id,
      seq: item.seq,
      from: 0,
      to: item.text.length,
      note: 'correction',
    }))
    .toSorted((a, b) => a.seq - b.seq)
}

/** The user's messages that are worded as corrections, each with its cue. So is a short one within `reach`, in any language. */
function candidatesAfter(
  { history, scope, end }: RecallInput,
  seq: number,
  reach: number,
): [PassageKey, number][] {
  const cues = new Map<PassageKey, number>()
  for (let next = seq + 1; next < Math.min(end, seq + 1 + reach); next++) {
    const key = history.index.opening(next)
    if (key !== undefined && traitsOf(key).tokens <= TOKENS.uncued) cues.set(key, 0)
  }
  for (const cue of ['change', 'correction'] as const) {
    for (const to of new Set([Math.min(end, seq + DISTANCE.soon), end])) {
      for (const key of history.index.find([MARKERS[cue]], { from: seq + 1, to }, MOST_SCANNED))
        cues.set(key, SIGNS[cue])
    }
  }
  return [...cues].filter(([key]) => {
    const { isTyped, tokens } = traitsOf(key)
    return isTyped && partOf(key) === 0 && tokens <= TOKENS.longest && includes(scope, seqOf(key))
  })
}

/** The stretch of a message from the sentence with its cue on: where the new value is. */
function fromCue(message: string): string {
  const at = sentencesOf(message).find(({ text }) => markersOf(text).length > 0)?.at ?? 0
  return message.slice(at, at + CUE_REACH)
}

function agreementOf(statement: string, later: string): keyof typeof SIGNS {
  const [stated, given] = [valueKindsOf(statement), valueKindsOf(later)]
  if (given.some((kind) => kind !== 'number' && stated.includes(kind))) return 'sameKind'
  // A unit goes without saying the second time.
  if (given.includes('number') && haveLikeNumbers(statement, later))
    return stated.includes('number') ? 'likeNumbers' : 'unitLeftOut'
  if (given.length === 0) return stated.length === 0 ? 'noValues' : 'unclear'
  return given.includes('number') && stated.length > 0 ? 'unclear' : 'otherKind'
}
