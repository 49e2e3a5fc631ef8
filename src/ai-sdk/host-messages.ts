import type { ModelMessage, ToolResultPart } from 'ai'
import { fingerprint } from '../text/fingerprint.ts'
import type { Attachment, MessageDraft, ProviderData } from '../history/item.ts'
import type { ChatRequest, RequestMessage } from '../request/request.ts'
import { textDataOf, toPromptMessage } from './prompt.ts'

/** A host's file is passed on unread, so it is budgeted as a typical full-size image. */
const ASSUMED_SIDE = 1092

/** One item's worth of a host's message, and what of the original must go back to the model untouched. */
export interface HostItem {
  draft: MessageDraft
  hash: string
  message: ModelMessage
  /** The result's own output, when it is more than text. */
  output?: ToolResultPart['output']
  /** It holds parts that an item cannot, such as files or a provider's own tool calls. */
  rich: boolean
}

const read = new WeakMap<ModelMessage, HostItem[]>()

export function hostItemsOf(message: ModelMessage): HostItem[] {
  let items = read.get(message)
  if (!items) {
    items = draftsOf(message).map((item) => ({
      ...item,
      message,
      hash: fingerprint(JSON.stringify(item.draft)),
    }))
    read.set(message, items)
  }
  return items
}

function draftsOf(message: ModelMessage): Pick<HostItem, 'draft' | 'output' | 'rich'>[] {
  if (message.role === 'tool') {
    return message.content.flatMap((part) => {
      if (part.type !== 'tool-result') return []
      const { output, toolCallId: callId, toolName } = part
      const draft = {
        role: 'tool' as const,
        text: outputText(output),
        callId,
        toolName,
        isError: output.type.startsWith('error'),
      }
      return { draft, output, rich: output.type === 'content' }
    })
  }
  if (typeof message.content === 'string')
    return [{ draft: { role: message.role, text: message.content }, rich: false }]
  const parts = [...message.content]
  const text = parts.flatMap((part) => (part.type === 'text' ? part.text : [])).join('\n\n')
  if (message.role === 'user') {
    const attachments = parts.flatMap((part, index): Attachment | [] => {
      if (part.type !== 'file' && part.type !== 'image') return []
      const name = (part.type === 'file' && part.filename) || part.type
      const size = { bytes: 0, width: ASSUMED_SIDE, height: ASSUMED_SIDE }
      return { id: String(index), kind: 'image', name, mediaType: part.mediaType ?? 'image', ...size }
    })
    return [{ draft: { role: 'user', text, attachments }, rich: attachments.length > 0 }]
  }

  const toolCalls = parts.flatMap((part) =>
    part.type === 'tool-call' && !part.providerExecuted
      ? {
          id: part.toolCallId,
          name: part.toolName,
          arguments: JSON.stringify(part.input ?? {}),
          providerData: part.providerOptions as ProviderData,
        }
      : [],
  )
  const reasoning = parts.flatMap((part) =>
    part.type === 'reasoning' ? { text: part.text, providerData: part.providerOptions as ProviderData } : [],
  )
  const providerResults = parts.flatMap((part) =>
    part.type === 'tool-result' ? outputText(part.output) : [],
  )
  const providerData = textDataOf(parts.findLast((part) => part.type === 'text')?.providerOptions)
  const rich = parts.some((part) => ['tool-result', 'file', 'custom'].includes(part.type))
  return [
    {
      draft: {
        role: 'assistant',
        text: [...providerResults, text].join('\n\n'),
        toolCalls,
        reasoning,
        providerData,
      },
      rich,
    },
  ]
}

function outputText(output: ToolResultPart['output']): string {
  if (output.type === 'execution-denied') return output.reason ?? 'The user denied this call.'
  if (output.type === 'content')
    return output.value.map((part) => (part.type === 'text' ? part.text : '[file]')).join('\n')
  return typeof output.value === 'string' ? output.value : JSON.stringify(output.value)
}

/** The request in the host's own format, with its files, provider parts and options put back. */
export function toHostMessages(
  request: ChatRequest,
  originalOf: (itemId: string) => HostItem | undefined,
): ModelMessage[] {
  return request.messages.map((message) => {
    const originals = message.itemIds.flatMap((id) => originalOf(id) ?? [])
    const providerOptions = originals.at(-1)?.message.providerOptions
    return { ...restore(message, originals), ...(providerOptions && { providerOptions }) }
  })
}

function restore(message: RequestMessage, originals: HostItem[]): ModelMessage {
  const plain = toPromptMessage(message, () => undefined) as ModelMessage
  const [first] = originals
  if (plain.role === 'tool' && first?.output && first.draft.text === message.text) {
    return { role: 'tool', content: plain.content.map((part) => ({ ...part, output: first.output! })) }
  }
  if (message.role === 'assistant' && originals.length === 1 && first?.rich) return first.message
  if (message.role !== 'user' || plain.role !== 'user' || typeof plain.content === 'string') return plain
  // Images that became cards are the oldest, so the message's own are the last of its originals'.
  const files = originals.flatMap(({ message: original }) =>
    original.role === 'user' && typeof original.content !== 'string'
      ? original.content.filter((part) => part.type !== 'text')
      : [],
  )
  return { role: 'user', content: [...files.slice(files.length - message.images.length), ...plain.content] }
}
