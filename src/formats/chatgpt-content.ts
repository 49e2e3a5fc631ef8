import type { Json } from '../history/item.ts'
import { type Fields, fieldsOf, isFields, listOf, paragraphs, textOf } from '../messages/fields.ts'
import { fenced } from './markdown.ts'
import { parsed } from './message-reader.ts'
import type { ReadContext } from './read-context.ts'

/** Citations and widgets are marked with private-use characters: a start, fields and an end, or a lone mark. */
const MARKER = /\uE200[^\uE200\uE201]*\uE201|[\uE203\uE204\uE206]/g

/** The text of a ChatGPT message, whichever field its content type keeps it in. */
export function chatGptText(message: Fields, context: ReadContext, isReply: boolean): string {
  const content = fieldsOf(message.content)
  const parts = listOf(content.parts).map((part) => partText(part, context))
  const fields = [content.title, content.url, content.text, content.result, content.content, message.content]
  const text = paragraphs([...parts, ...fields.map(textOf)])
  if (!isReply) return text
  if (content.content_type === 'code' && text)
    return fenced(text, textOf(content.language).replace('unknown', ''))
  return withLinks(text, listOf(fieldsOf(message.metadata).content_references).map(fieldsOf))
}

/** Deep Research keeps its report, a whole message, in the state of the widget that shows it. */
export function reportIn(message: Fields): Fields | undefined {
  const state = fieldsOf(parsed(fieldsOf(fieldsOf(message.metadata).chatgpt_sdk).widget_state ?? null))
  const report = state.report_message ?? fieldsOf(state.widget_state).report_message
  return isFields(report) ? report : undefined
}

/** Whether a message holds anything outside the fields that `chatGptText` reads. */
export function hasOtherContent(message: Fields): boolean {
  const { content_type: _type, parts: _parts, language: _language, ...others } = fieldsOf(message.content)
  const widget = fieldsOf(fieldsOf(message.metadata).chatgpt_sdk).widget_state
  return [widget, ...Object.values(others)].some((value) => value && Object.keys(value).length > 0)
}

/** The ids under which the export holds the message's images. */
export function imageAssetsOf(message: Fields): string[] {
  return listOf(fieldsOf(message.content).parts)
    .map(fieldsOf)
    .filter((part) => part.content_type === 'image_asset_pointer')
    .map((part) => textOf(part.asset_pointer).replace(/^[\w-]+:\/\//, ''))
}

function partText(part: Json, context: ReadContext): string {
  const { text = part, content_type: type } = fieldsOf(part)
  if (typeof text === 'string') return text
  if (text === null || type === 'image_asset_pointer') return ''
  context.skip(
    /audio.*asset_pointer$/.test(textOf(type)) ? 'recordings of speech' : 'parts of an unknown kind',
  )
  return ''
}

function withLinks(text: string, references: readonly Fields[]): string {
  const byMarker = new Map(references.map((reference) => [reference.matched_text, reference]))
  return text.replace(MARKER, (marker) => {
    const reference = byMarker.get(marker) ?? {}
    const links = [reference, ...listOf(reference.items).map(fieldsOf)]
      .filter((source) => textOf(source.url))
      .map(
        (source) =>
          `[${textOf(source.attribution) || textOf(source.title) || 'source'}](${textOf(source.url)})`,
      )
    // An entity stands for words of the sentence: its second field is its name.
    const entity = /^\uE200entity\uE202\["[^"]*", ?"([^"]*)"/.exec(marker)?.[1]
    return textOf(reference.alt) || (entity ?? (links.length > 0 ? `(${links.join(', ')})` : ''))
  })
}
