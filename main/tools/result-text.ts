import type { CallToolResult } from '@modelcontextprotocol/sdk/types.js'

function textOf(block: CallToolResult['content'][number]): string {
  if (block.type === 'text') return block.text
  if (block.type === 'resource_link') return `[Link: ${block.name}, ${block.uri}]`
  if (block.type !== 'resource') return `[Left out: ${block.type} data, ${block.mimeType}]`
  return 'text' in block.resource ? block.resource.text : `[Left out: the binary file ${block.resource.uri}]`
}

/** A tool's result as the text that is stored and sent to the model. */
export function resultText({ content, structuredContent }: CallToolResult): string {
  return content.map(textOf).join('\n') || (structuredContent ? JSON.stringify(structuredContent) : '')
}
