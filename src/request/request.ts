import type { ProviderData, Reasoning, ReplyPart } from '../history/item.ts'

export interface RequestImage {
  /** The attachment whose stored bytes go here. */
  id: string
  mediaType: string
  bytes: number
}

export interface RequestCall {
  /** Unique within the request. */
  id: string
  name: string
  input: Record<string, unknown>
  providerData?: ProviderData
}

/** One message of a request. `itemIds` names the tail items that it carries. */
export type RequestMessage = { text: string; itemIds: string[] } & (
  | { role: 'user'; images: RequestImage[] }
  | {
      role: 'assistant'
      calls: RequestCall[]
      reasoning: Reasoning[]
      providerData?: ProviderData
      parts?: ReplyPart[]
    }
  | { role: 'tool'; callId: string; toolName: string; isError: boolean }
)

/** Tokens by part of the request. */
export interface RequestParts {
  /** The system prompt and the tool definitions. */
  system: number
  pins: number
  summary: number
  tail: number
  recall: number
}

/**
 * What a model is sent, in a shape that every provider and chat template accepts: it starts with a user message,
 * roles alternate, every call has its result, and nothing is empty.
 */
export interface ChatRequest {
  system: string
  messages: RequestMessage[]
  /** Corrected by the provider's reported usage. */
  parts: RequestParts
  tokens: number
  maxOutputTokens: number
}

/** A message in the chat-completions format. */
export interface ChatCompletionsMessage {
  role: 'system' | 'user' | 'assistant' | 'tool'
  content:
    | string
    | null
    | ({ type: 'text'; text: string } | { type: 'image_url'; image_url: { url: string } })[]
  reasoning_content?: string
  tool_calls?: { id: string; type: 'function'; function: { name: string; arguments: string } }[]
  tool_call_id?: string
}
