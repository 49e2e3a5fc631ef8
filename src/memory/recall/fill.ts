import { sliceOfBody } from '../../history/item.ts'
import type { Passage } from '../../history/passage.ts'
import { includes } from '../../history/ranges.ts'
import { partOf, seqOf } from '../../history/search/passage-key.ts'
import { hasVersion } from '../works/draft.ts'
import type { Mention } from '../works/mention.ts'
import { createCorrectionFinder } from './corrections.ts'
import { bestSentenceOf, narrow } from './narrow.ts'
import type { Query } from './query.ts'
import type { Ranked } from './rank.ts'
import type { RecallInput } from './recall-input.ts'
import type { Selection } from './selection.ts'
import { createSuccessorFinder } from './superseded.ts'

const SMALLEST_USEFUL = 12
const SHORT_TOKENS = 160
/** One of the first few passages is cut down to fit, rather than passed over, and has its corrections looked for. */
const LEADERS = 3
/** A leading message that is asked about comes back whole, if it takes at most this share of the room. */
const MOST_FOR_WHOLE = 0.6
/** After this many passages that did not fit, the room left is not worth more reading. */
const MOST_MISSES = 12

/** Adds passages to a selection, in order, until it has spent `limit` tokens. */
export type Filler = (ranked: readonly Ranked[], limit: number) => void

/** The works of `mentions` are sent whole, so passages of their older versions are left out. */
export function createFiller(
  input: RecallInput,
  selection: Selection,
  query: Query,
  mentions: readonly Mention[],
): Filler {
  const works = mentions.map(({ work }) => work)
  const successorOf = createSuccessorFinder(input, works)
  const correctionsOf = createCorrectionFinder(input)

  /** A question is of little use without the short reply to it. */
  function answerTo({ seq }: Passage, text: string): Passage[] {
    const next =
      /[?？]\s*$/.test(text) && includes(input.scope, seq + 1) ? selection.read(seq + 1) : undefined
    if (!next || next.item.tokens > SHORT_TOKENS / 2) return []
    const reply = { itemId: next.item.id, seq: seq + 1, from: 0, to: next.length }
    return successorOf(next.item, reply, true) ? [] : [reply]
  }

  /** The sentence that matches. One that seems to end in "am 5." goes on with its month. */
  function statementIn(text: string): string {
    const { at = 0, text: sentence = text } = bestSentenceOf(text, query) ?? {}
    return text.slice(at, at + sentence.length + (/\d\.$/.test(sentence) ? 12 : 0))
  }

  return (ranked, limit) => {
    let [taken, misses, hasWhole] = [0, 0, false]
    for (const [place, { key, match }] of ranked.entries()) {
      const [seq, part] = [seqOf(key), partOf(key)]
      let room = Math.min(limit, input.room) - selection.spent
      if (room < SMALLEST_USEFUL || misses >= MOST_MISSES) break
      const passages = selection.read(seq)
      if (!passages || part >= passages.count) continue
      const { item, length, count, firstAttached, tokensPerCharacter } = passages
      let passage: Passage = { itemId: item.id, seq, ...passages.at(part) }
      if (selection.holds(passage)) continue

      // Half of what the user wrote can mislead, so a short message that matches fully may overrun the limit.
      const isShort = item.role === 'user' && item.tokens <= SHORT_TOKENS
      if (isShort && match > 0.95 && query.isQuestion) room = input.room - selection.spent
      const isLeader = misses === 0 && taken < LEADERS
      const isAskedAbout =
        item.role === 'user' ? firstAttached === count : item.role === 'assistant' && query.asksAssistant
      const excess = selection.tokensOf(passage) - room
      if (isLeader && !hasWhole && count > 1 && isAskedAbout && item.tokens <= MOST_FOR_WHOLE * room) {
        hasWhole = true
        passage = { ...passage, from: 0, to: length }
      } else if (isLeader && excess > 0) {
        const most = 0.8 * (passage.to - passage.from - excess / tokensPerCharacter)
        passage = { ...passage, ...narrow(item, passage, query, most) }
      }
      if (selection.tokensOf(passage) > room) {
        misses++
        continue
      }

      const successor = successorOf(item, passage, taken < LEADERS && place < 2 * LEADERS)
      if (successor) {
        const isOfWork = works.some((work) => hasVersion(work, successor))
        const isReplaced =
          !includes(input.scope, successor.seq) || ranked.some((one) => seqOf(one.key) === successor.seq)
        // What the user typed around an old version may still answer a question, marked.
        if (isOfWork || (isReplaced && item.role !== 'user') || !query.seeksAnswer) continue
        passage.note = 'superseded'
      }
      const text = sliceOfBody(item, passage.from, passage.to)
      const isStatement = taken < LEADERS * 2 && match >= 0.6 && item.role !== 'tool'
      const later = isStatement ? correctionsOf(item, statementIn(text), match >= 0.9 && taken < LEADERS) : []
      const { marked = [], guessed = [] } = Object.groupBy(later, ({ note }) => (note ? 'marked' : 'guessed'))
      if (!selection.take(passage, marked)) {
        misses++
        continue
      }
      taken++
      for (const extra of [...guessed, ...(isStatement ? answerTo(passage, text) : [])]) {
        if (!selection.holds(extra)) selection.take(extra)
      }
    }
  }
}
