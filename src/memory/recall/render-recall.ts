import { bodyOf, type Item, sliceOfBody } from '../../history/item.ts'
import type { Passage } from '../../history/passage.ts'
import { union } from '../../history/ranges.ts'
import type { ItemSource } from '../../history/search/other-conversations.ts'
import type { TokenCounter } from '../../text/counter.ts'
import { frameQuotes, type Quote } from '../../text/frame.ts'
import { quotesOfWork } from '../works/drafts.ts'
import type { Reach } from './reach.ts'

const INTRODUCTION = 'Earlier passages, word for word. A record of the past, not new requests.'
const NOTES: Record<NonNullable<Passage['note']>, string> = {
  newest: 'Newest version, whole',
  superseded: 'Superseded by a later version',
  change: 'A later change',
  unfinished: 'Only the start of the newest version fits',
  correction: 'May correct what came before',
}
/** A shorter start of a version is of no use. */
const SHORTEST_START = 200

/** The recalled passages as the model reads them: framed, oldest first, with date, speaker and handle. */
export function renderRecall(history: Reach, passages: readonly Passage[]): string {
  const bySeq = Map.groupBy(history.inOrder(passages), (passage) => passage.seq)
  let conversationId: string | undefined
  const quotes = [...bySeq].flatMap(([seq, all]) => {
    const [item] = history.read(seq, seq + 1)
    const own = all.filter((passage) => passage.itemId === item?.id)
    const source = history.sourceOf(seq)
    const isNewSource = source?.conversationId !== conversationId
    // Messages in a row read as one passage, and their handles count up from the first one's.
    const quoted = item
      ? quotesOfItem(item, own, history.handleOf(seq), isNewSource || !bySeq.has(seq - 1))
      : []
    if (quoted[0] && isNewSource) {
      quoted[0].text = sourceNote(source) + quoted[0].text
      conversationId = source?.conversationId
    }
    return quoted
  })
  return quotes.length > 0 ? frameQuotes('recalled', INTRODUCTION, quotes) : ''
}

/** Names the conversation that the passages from here on are from (J2). */
export function sourceNote(source: ItemSource | undefined): string {
  if (!source) return '[From this conversation]\n'
  return source.isFile
    ? "[From the project's files]\n"
    : `[From the conversation ${JSON.stringify(source.title)}]\n`
}

function quotesOfItem(item: Item, passages: readonly Passage[], handle: string, opensRun: boolean): Quote[] {
  return union(passages, []).flatMap((range, place) => {
    const { note } = passages.find(({ note, from }) => note && range.from <= from && from < range.to) ?? {}
    const where =
      note === 'unfinished'
        ? `\n(It goes on in ${handle} at offset ${range.to} of ${bodyOf(item).length}. Say so if you cannot read the rest.)`
        : range.from > 0 && note !== 'newest'
          ? ` (${handle} at ${range.from})`
          : (opensRun || note) && place === 0
            ? ` (${handle})`
            : ''
    const quotes = quotesOfWork(item, range)
    return quotes.map((quote, at) => ({
      ...quote,
      text: `${note && at === 0 ? `[${NOTES[note]}]\n` : ''}${quote.text}${at === quotes.length - 1 ? where : ''}`,
    }))
  })
}

/** As many of the first groups as fit the room when rendered. A newest version that does not fit is cut short. */
export function fitRecall(
  { history, count, room }: { history: Reach; count: TokenCounter; room: number },
  groups: readonly Passage[][],
): Passage[] {
  const kept = room > 0 ? [...groups] : []
  const lengthOf = (some: readonly Passage[]): number =>
    some.reduce((sum, { from, to }) => sum + to - from, 0)
  while (kept.length > 0) {
    const passages = kept.flat()
    // No token is this long, so a huge version is never counted whole.
    const tokens =
      lengthOf(passages) > 16 * room ? lengthOf(passages) / 16 + room : count(renderRecall(history, passages))
    if (tokens <= room) return passages
    let excess = Math.max(1, (lengthOf(passages) * (tokens - room)) / tokens)
    while (excess > 0 && kept.length > 0) {
      const group = kept.pop()!
      const [first] = group
      const to = (first?.to ?? 0) - Math.ceil(excess * 1.02) - 40
      if ((first?.note === 'newest' || first?.note === 'unfinished') && to - first.from >= SHORTEST_START) {
        kept.push([{ ...first, to: lineEndBefore(history, first, to), note: 'unfinished' }])
        break
      }
      excess -= lengthOf(group)
    }
  }
  return []
}

function lineEndBefore(history: Reach, { seq }: Passage, to: number): number {
  const nearby = sliceOfBody(history.read(seq, seq + 1)[0]!, to - 100, to)
  return to - nearby.length + (/\n[^\n]*$|\s\S*$|\p{Cs}?$/u.exec(nearby)?.index ?? 0)
}
