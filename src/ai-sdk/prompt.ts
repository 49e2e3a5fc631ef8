import type { ProviderData } from '../history/item.ts'
import type { RequestImage, RequestMessage } from '../request/request.ts'
import type { Prompt } from './model.ts'

type PromptMessage = Prompt[number]
type AssistantContent = Extract<PromptMessage, { role: 'assistant' }>['content']

/**
 * What a provider wants back with a reply's text: OpenAI's label and Google's signature. The rest, such as an item id,
 * can refer to a copy on the server, which would be used in place of the text and may have expired.
 */
export function textDataOf(metadata: object | undefined): ProviderData | undefined {
  if (!metadata) return undefined
  const kept = Object.entries(metadata as ProviderData).flatMap(([provider, { phase, thoughtSignature }]) =>
    phase || thoughtSignature ? [[provider, { phase, thoughtSignature }] as const] : [],
  )
  return kept.length > 0 ? Object.fromEntries(kept) : undefined
}

function toPromptMessage(
  message: RequestMessage,
  imageBytes: (image: RequestImage) => Uint8Array | undefined,
): Exclude<PromptMessage, { role: 'system' }> {
  // Half of a surrogate pair, left by a stream that broke, makes some providers refuse the whole request.
  const text = message.text.toWellFormed()
  const textParts = text ? [{ type: 'text' as const, text }] : []
  switch (message.role) {
    case 'user': {
      const images = message.images.flatMap((image) => {
        const data = imageBytes(image)
        return data
          ? [{ type: 'file' as const, mediaType: image.mediaType, data: { type: 'data' as const, data } }]
          : []
      })
      return { role: 'user', content: [...images, ...textParts] }
    }
    case 'assistant': {
      const reasoning = message.reasoning.map((part) => ({
        type: 'reasoning' as const,
        text: part.text,
        providerOptions: part.providerData,
      }))
      const calls = message.calls.map((call) => ({
        type: 'tool-call' as const,
        toolCallId: call.id,
        toolName: call.name,
        input: call.input,
        providerOptions: call.providerData,
      }))
      const texts = textParts.map((part) => ({ ...part, providerOptions: message.providerData }))
      if (!message.parts) return { role: 'assistant', content: [...reasoning, ...texts, ...calls] }
      let end = 0
      const content = message.parts.flatMap((part): AssistantContent => {
        // Reasoning that is not to be replayed is simply missing.
        if (part.type !== 'text')
          return (part.type === 'call' ? calls : reasoning).slice(part.index, part.index + 1)
        const piece = text.slice(end, (end += part.length)).toWellFormed()
        return piece.trim() ? [{ type: 'text', text: piece, providerOptions: part.providerData }] : []
      })
      return { role: 'assistant', content }
    }
    case 'tool': {
      const output = { type: message.isError ? ('error-text' as const) : ('text' as const), value: text }
      return {
        role: 'tool',
        content: [{ type: 'tool-result', toolCallId: message.callId, toolName: message.toolName, output }],
      }
    }
  }
}

/** For a chat template that has no system role: the instructions open the first user message. */
export function withoutSystemRole(prompt: Prompt): Prompt {
  const [system, first, ...rest] = prompt
  if (system?.role !== 'system' || first?.role !== 'user') return prompt
  const [opening, ...others] = first.content
  const content =
    opening?.type === 'text'
      ? [{ ...opening, text: `${system.content}\n\n${opening.text}` }, ...others]
      : [{ type: 'text' as const, text: system.content }, ...first.content]
  return [{ ...first, content }, ...rest]
}

/** A request as an AI SDK model takes it. The results of one round travel in one message. */
export function toPrompt(
  request: { system: string; messages: readonly RequestMessage[] },
  imageBytes: (image: RequestImage) => Uint8Array | undefined,
): Prompt {
  const prompt: Prompt = request.system ? [{ role: 'system', content: request.system.toWellFormed() }] : []
  for (const message of request.messages) {
    const next = toPromptMessage(message, imageBytes)
    const last = prompt.at(-1)
    if (next.role === 'tool' && last?.role === 'tool') last.content.push(...next.content)
    else prompt.push(next)
  }
  return prompt
}
