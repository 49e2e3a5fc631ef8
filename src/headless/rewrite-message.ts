import type { Card } from '../history/records.ts'
import { type Fields, paragraphs } from '../messages/fields.ts'
import type { MessageFormat, ReadItem } from '../messages/format.ts'
import { partsOf } from '../messages/parts.ts'

/** How one item of a message is sent. */
export interface ItemEdit {
  /** Its place among the message's items. */
  place: number
  card: Card | undefined
  /** Pleat's own text, such as recall, to put before the user's words. */
  before: string
  dropsReasoning: boolean
}

export function textMessage(format: MessageFormat, role: string, text: string, id: string): Fields {
  return format.partsKey === 'parts' ? { id, role, parts: [textPart(text)] } : { role, content: text }
}

/** A copy of the message with only the listed items. Every part that is not edited stays the host's own object. */
export function rewriteMessage(format: MessageFormat, message: Fields, edits: readonly ItemEdit[]): Fields[] {
  const items = format.read(message)
  const key = format.partsKey
  const written: Fields[] = []
  for (const [piece, own] of Map.groupBy(edits, ({ place }) => items[place]!.piece)) {
    // From the last to the first, since results keep their positions and the speaker's item may not.
    const edited = own.reduceRight((copy, edit) => applyEdit(format, copy, items[edit.place]!, edit), piece)
    const last = written.at(-1)
    if (!last || last.role !== edited.role) written.push(edited)
    else written[written.length - 1] = { ...last, [key]: [...partsOf(last, key), ...partsOf(edited, key)] }
  }
  return written
}

export function onlyProviderSummary(format: MessageFormat, message: Fields, place: number): Fields {
  const { piece, providerSummaryAt } = format.read(message)[place]!
  const parts = partsOf(piece, format.partsKey)
  return { ...piece, [format.partsKey]: providerSummaryAt.map((at) => parts[at]!) }
}

function applyEdit(format: MessageFormat, piece: Fields, item: ReadItem, edit: ItemEdit): Fields {
  const { card, before, dropsReasoning } = edit
  if (item.resultAt !== undefined) return card ? format.withResult(piece, item.resultAt, card.text) : piece
  if (!card && !before && !dropsReasoning) return piece
  const key = format.partsKey
  const content = piece[key]
  // Some servers take only plain text, so what came as text stays text.
  if (typeof content === 'string' || !content)
    return { ...piece, [key]: paragraphs([before, `${content ?? ''}`]) }

  const setAside = item.files
    .filter((_, index) => card && (card.parts?.some(({ attachment }) => attachment === index) ?? true))
    .map(({ at }) => at)
  const parts = partsOf(piece, key).flatMap((part, at): Fields[] => {
    if (card && at === setAside[0]) return [textPart(card.text)]
    return setAside.includes(at) || (dropsReasoning && item.boundAt.includes(at)) ? [] : [part]
  })
  if (before) parts.unshift(textPart(`${before}\n\n`))
  return { ...piece, [key]: parts.length > 0 ? parts : [textPart('…')] }
}

function textPart(text: string): Fields {
  return { type: 'text', text }
}
