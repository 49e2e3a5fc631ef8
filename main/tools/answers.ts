// The SDK's own schemas refuse a whole answer for one odd tool or block, so these read only what Pleat uses.
import * as z from 'zod/mini'
import { fieldsOf, textOf } from '../../src/messages/fields.ts'

const text = z.catch(z.string(), '')

export const toolList = z.object({
  tools: z.array(
    z.object({
      name: z.string(),
      title: text,
      description: text,
      inputSchema: z.catch(z.looseObject({}), {}),
    }),
  ),
  nextCursor: text,
})

export type Tool = z.infer<typeof toolList>['tools'][number]

export const toolResult = z.object({
  content: z.catch(z.array(z.unknown()), []),
  structuredContent: z.optional(z.unknown()),
  isError: z.optional(z.unknown()),
})

/** A tool's result as the text that is stored and sent to the model. */
export function resultText({ content, structuredContent }: z.infer<typeof toolResult>): string {
  return content.map(blockText).join('\n') || (structuredContent ? JSON.stringify(structuredContent) : '')
}

function blockText(block: unknown): string {
  const { type, name, uri, mimeType, resource, ...others } = fieldsOf(block)
  const words = others.text ?? fieldsOf(resource).text
  if (typeof words === 'string') return words
  if (type === 'resource_link') return `[Link: ${textOf(name)}, ${textOf(uri)}]`
  if (type === 'resource') return `[Left out: the binary file ${textOf(fieldsOf(resource).uri)}]`
  return mimeType ? `[Left out: ${textOf(type)} data, ${textOf(mimeType)}]` : JSON.stringify(block)
}
