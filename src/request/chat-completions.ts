import type { ChatCompletionsMessage, ChatRequest, RequestImage, RequestMessage } from './request.ts'

/** The request as an OpenAI-compatible server receives it. */
export function toChatCompletions(
  request: ChatRequest,
  imageUrl: (image: RequestImage) => string,
): ChatCompletionsMessage[] {
  const convert = (message: RequestMessage): ChatCompletionsMessage => {
    const text = message.text.toWellFormed()
    if (message.role === 'tool') return { role: 'tool', tool_call_id: message.callId, content: text }
    if (message.role === 'user') {
      if (message.images.length === 0) return { role: 'user', content: text }
      const images = message.images.map((image) => ({
        type: 'image_url' as const,
        image_url: { url: imageUrl(image) },
      }))
      return { role: 'user', content: text ? [...images, { type: 'text', text }] : images }
    }
    const reasoning = message.reasoning.map((part) => part.text).join('')
    const reply = {
      role: 'assistant' as const,
      content: text,
      ...(reasoning && { reasoning_content: reasoning }),
    }
    if (message.calls.length === 0) return reply
    return {
      ...reply,
      content: text || null,
      tool_calls: message.calls.map(({ id, name, input }) => ({
        id,
        type: 'function',
        function: { name, arguments: JSON.stringify(input) },
      })),
    }
  }
  const system = request.system ? [{ role: 'system' as const, content: request.system.toWellFormed() }] : []
  return [...system, ...request.messages.map(convert)]
}
