import type { JSONValue } from 'ai'
import { claudeBreakpoints, gptBreakpoints } from './cache-breakpoints.ts'
import { type Middleware, type Prompt, transformed } from './client.ts'

/** A chat-completions request. */
export interface ChatBody {
  model: string
  messages: { role: string; content: unknown; [field: string]: unknown }[]
  [field: string]: unknown
}

export function openRouterBody(body: ChatBody): ChatBody {
  // OpenRouter turns the one kind of mark into the other.
  const marked = body.model.includes('anthropic/')
    ? claudeBreakpoints(body.messages)
    : gptBreakpoints(body.model, body.messages)
  const messages = body.messages.map((message, at) => {
    if (!marked.has(at) || typeof message.content !== 'string') return message
    return {
      ...message,
      content: [{ type: 'text', text: message.content, cache_control: { type: 'ephemeral' } }],
    }
  })
  // Left on, this would drop the middle of a long request in silence.
  return { ...body, messages, plugins: [{ id: 'context-compression', enabled: false }] }
}

type Detail = { type?: string; index?: number; text?: string; summary?: string } & Record<
  string,
  JSONValue | undefined
>
type RawChunk = { choices?: { delta?: { reasoning_details?: Detail[] | null } }[] } | undefined

/** Text arrives in fragments and its signature last, but the signature holds only for the whole. */
function append(details: Detail[], next: Detail): void {
  const last = details.at(-1)
  const field =
    next.type === 'reasoning.text' ? 'text' : next.type === 'reasoning.summary' ? 'summary' : undefined
  if (!field || !last || last.type !== next.type || last.index !== next.index || last.signature)
    details.push({ ...next })
  else Object.assign(last, next, { [field]: (last[field] ?? '') + (next[field] ?? '') })
}

function withDetails(message: Prompt[number]): Prompt[number] {
  if (message.role !== 'assistant') return message
  const details = message.content.find((part) => part.providerOptions?.openrouter)?.providerOptions
    ?.openrouter?.details
  if (!details) return message
  const content = message.content.filter(({ type }) => type !== 'reasoning')
  return { ...message, content, providerOptions: { openaiCompatible: { reasoning_details: details } } }
}

/** Carries the upstream model's signed reasoning, which the compatible client drops, as a reasoning part with no text. */
export const reasoningDetails: Middleware = {
  transformParams: async ({ params }) => ({
    ...params,
    includeRawChunks: true,
    prompt: params.prompt.map(withDetails),
  }),
  async wrapStream({ doStream }) {
    const details: Detail[] = []
    return transformed(await doStream(), {
      transform(part, out) {
        if (part.type === 'raw') {
          for (const detail of (part.rawValue as RawChunk)?.choices?.[0]?.delta?.reasoning_details ?? [])
            append(details, detail)
          return
        }
        if (part.type === 'finish' && details.length > 0) {
          out.enqueue({ type: 'reasoning-start', id: 'details' })
          out.enqueue({ type: 'reasoning-end', id: 'details', providerMetadata: { openrouter: { details } } })
        }
        out.enqueue(part)
      },
    })
  },
}
