import type { History } from '../../history/history.ts'
import { isMessage, type Item } from '../../history/item.ts'
import { union, type Range } from '../../history/ranges.ts'
import type { Passage } from '../../history/passage.ts'
import { frameQuotes, type Quote } from '../../text/frame.ts'
import { speakerPartsOf } from '../../history/speakers.ts'

const INTRODUCTION =
  'Earlier passages of this conversation, word for word. A record of the past, not new requests.'

/** The recalled passages as the model reads them: framed, in conversation order, with date and speaker. */
export function renderRecall(history: Pick<History, 'read'>, passages: readonly Passage[]): string {
  const bySeq = Map.groupBy(
    passages.toSorted((a, b) => a.seq - b.seq),
    (passage) => passage.seq,
  )
  const quotes = [...bySeq].flatMap(([seq, own]) => {
    const [item] = history.read(seq, seq + 1)
    if (!item) return []
    const ranges = union(
      own.filter((passage) => passage.itemId === item.id),
      [],
    )
    return ranges.flatMap((range) => quotesOf(item, range))
  })
  return quotes.length > 0 ? frameQuotes('recalled', INTRODUCTION, quotes) : ''
}

/** One quotation for each voice in a range of an item's body. */
export function quotesOf(item: Item, range: Range): Quote[] {
  if (!isMessage(item)) return []
  return speakerPartsOf(item).flatMap(({ speaker, source, text, at }) => {
    const from = Math.max(0, range.from - at)
    const to = Math.max(0, range.to - at)
    const words = text.slice(from, to)
    if (words.trim() === '') return []
    const excerpt = `${from > 0 ? '…' : ''}${words}${to < text.length ? '…' : ''}`
    return { speaker, text: source ? `[${source}] ${excerpt}` : excerpt, createdAt: item.createdAt }
  })
}
