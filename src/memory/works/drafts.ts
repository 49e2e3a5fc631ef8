import type { ReadonlyHistory } from '../../history/history.ts'
import { bodyOf, isMessage, type Item, type Message, sliceOfBody } from '../../history/item.ts'
import type { Version } from '../../history/passage.ts'
import type { Range } from '../../history/ranges.ts'
import { substanceOf } from '../../history/search/vocabulary.ts'
import { quotesOf, speakerPartsOf } from '../../history/speakers.ts'
import { newestFirst } from '../../history/turns.ts'
import type { Quote } from '../../text/frame.ts'
import { type Draft, isSameVersion, type Shape } from './draft.ts'
import { fileReadBy, filesWrittenBy, fileWrittenAt } from './file-shapes.ts'
import { isOneOrder, isOrder } from './noun-phrases.ts'
import { shapesIn } from './text-shapes.ts'

export type Reader = Pick<ReadonlyHistory, 'read'>

const MOST_PER_ITEM = 12
const LONGEST_ORDER_TOKENS = 40
/** How far back the message that asked for a draft is looked for. */
const MOST_ITEMS_BACK = 16

/** All in an item that may be a version of a work, in order. */
export function draftsIn(history: Reader, item: Item): Draft[] {
  if (!isMessage(item)) return []
  const { id: itemId, seq, createdAt, role } = item
  return shapesOf(history, item)
    .slice(0, MOST_PER_ITEM)
    .map((shape) => ({
      ...shape,
      itemId,
      seq,
      createdAt,
      text: textOf(item, shape),
      isReply: role === 'assistant',
    }))
}

/** The draft that a version stands for, unless its item is erased or on another branch. */
export function draftAt(history: Reader, version: Version): Draft | undefined {
  const [item] = history.read(version.seq, version.seq + 1)
  return item && draftsIn(history, item).find((draft) => isSameVersion(draft, version))
}

/** A range of an item, ready to show or copy. */
export function textOf(item: Item, range: Range): string {
  const written = item.role === 'assistant' ? fileWrittenAt(item, range) : undefined
  return written?.text ?? sliceOfBody(item, range.from, range.to)
}

/** `quotesOf`, with a file that a call wrote given as the file has it, and not as JSON. */
export function quotesOfWork(item: Item, range: Range): Quote[] {
  const written = item.role === 'assistant' ? fileWrittenAt(item, range) : undefined
  if (!written) return quotesOf(item, range)
  return [
    { speaker: 'assistant', text: `[Wrote ${written.path}]\n${written.text}`, createdAt: item.createdAt },
  ]
}

/** What the user typed to get a draft, or said around one of their own. */
export function requestFor(history: Reader, draft: Draft): { seq: number; text: string } | undefined {
  const from = Math.max(0, draft.seq - MOST_ITEMS_BACK)
  const asked = newestFirst(history, [{ from, to: draft.seq + 1 }]).find((item) => item.role === 'user')
  if (!asked) return undefined
  const { seq, text } = asked
  return { seq, text: seq === draft.seq ? text.slice(0, draft.from) + text.slice(draft.to) : text }
}

function shapesOf(history: Reader, item: Message): Shape[] {
  if (item.role === 'system') return []
  if (item.role === 'tool') return fileReadBy(history, item)
  const isAskedFor = (): boolean => {
    const [before] = item.role === 'assistant' ? history.read(Math.max(0, item.seq - 1), item.seq) : []
    return (
      before?.role === 'user' &&
      before.tokens <= LONGEST_ORDER_TOKENS &&
      (substanceOf(before.text) <= 3 ? isOrder(before.text) : isOneOrder(before.text))
    )
  }
  const written = shapesIn(item.text, Math.min(1, item.tokens / (bodyOf(item).length || 1)), isAskedFor)
  if (item.role === 'assistant') return [...written, ...filesWrittenBy(history, item)]
  const files = speakerPartsOf(item).filter(({ speaker, text }) => speaker === 'attachment' && text)
  return [
    // One paragraph of the user's is a message, however long.
    ...written.filter(({ from, to }) => item.text.slice(from, to).includes('\n')),
    ...files.map(({ source, text, at }): Shape => ({
      from: at,
      to: at + text.length,
      kind: 'file',
      name: source,
    })),
  ]
}
