import type { Failure } from '../failures/failure.ts'
import type { Passage } from './passage.ts'
import type { Trigger } from './records.ts'

export type Json = null | boolean | number | string | Json[] | { [key: string]: Json | undefined }

/** Opaque data that a provider wants back unchanged, such as a signature. Keyed by provider. */
export type ProviderData = Record<string, { [key: string]: Json | undefined }>

interface Row {
  /** Never changes. */
  id: string
  /** Position from 0, without gaps, and the same on every branch that holds the item. */
  seq: number
  text: string
  /** Raw count of the item sent whole, reasoning aside. Calibration scales it when read. */
  tokens: number
  /** ISO 8601. Absent when an imported message had no date. */
  createdAt?: string
  /** The id that the message had where it was imported from. */
  externalId?: string
  /** Fields of an imported message that only an export needs, such as `content: null`. */
  imported?: { [key: string]: Json }
}

/** A file that came with a user message. An image's bytes are stored apart, under `id`. */
export type Attachment = {
  id: string
  name: string
  mediaType: string
  bytes: number
  /** An estimate, for a host's file that Pleat cannot read. */
  tokens?: number
} & ({ kind: 'text'; text: string } | { kind: 'image'; width: number; height: number })

export interface ToolCall {
  id: string
  name: string
  /** JSON text, exactly as the model wrote it. */
  arguments: string
  providerData?: ProviderData
}

export interface Reasoning {
  text: string
  providerData?: ProviderData
}

/** One piece of a reply: an entry of its `reasoning` or `toolCalls`, or the next `length` characters of its text. */
export type ReplyPart =
  | { type: 'reasoning' | 'call'; index: number }
  | { type: 'text'; length: number; providerData?: ProviderData }

/** An item whose text a tool result repeats. `conversationId` is set if it is from another conversation. */
export interface QuotedItem {
  itemId: string
  conversationId?: string
}

/** What a provider reported for one call. `input` includes the cached tokens. */
export interface Usage {
  input: number
  output: number
  cacheRead?: number
  cacheWrite?: number
  /** US dollars, when the model's price is known. */
  cost?: number
}

export interface SystemItem extends Row {
  role: 'system'
}

export interface UserItem extends Row {
  role: 'user'
  attachments?: Attachment[]
  /** The user's local date when it was sent, `YYYY-MM-DD`. The model is told it (R3). */
  today?: string
}

export interface AssistantItem extends Row {
  role: 'assistant'
  /** Absent once the reply is complete. */
  status?: 'streaming' | 'stopped' | 'cut-off' | 'failed'
  failure?: Failure
  toolCalls?: ToolCall[]
  reasoning?: Reasoning[]
  /** The order in which the model wrote its parts. Absent: reasoning, then text, then calls. */
  parts?: ReplyPart[]
  /** What came with `text`. */
  providerData?: ProviderData
  /** Reasoning is only replayed to the model, and for some only under the prefix, that produced it. */
  origin?: { modelKey: string; prefix: string; reasoningTokens: number }
  /** The model's display name. */
  model?: string
  usage?: Usage
  /** What was recalled for this reply. */
  recalled?: Passage[]
}

export interface ToolItem extends Row {
  role: 'tool'
  callId: string
  toolName: string
  isError?: boolean
  /** The user did not allow the call. */
  denied?: boolean
  /** Set by Pleat's history tools, so that deleting an item also erases this copy of it (H5). */
  sources?: QuotedItem[]
}

export interface Stage {
  /** From 1. */
  index: number
  maxStages: number
  final: boolean
}

export interface CompactionProgress {
  status: 'running' | 'completed' | 'failed' | 'cancelled'
  trigger: Trigger
  /** What the user asked of a manual compaction, so that it can be asked again. */
  request?: { focus?: string; upToSeq?: number }
  stage?: Stage
  tokensBefore: number
  tokensAfter?: number
  /** Set when completed: what `getCompaction` takes. */
  cutId?: string
  /** Who wrote the summary. Absent when only cards were made or nothing is folded. */
  author?: 'model' | 'quick' | 'user'
  /** Messages that this compaction folded, and results or attachments that it made into cards. */
  foldedItems?: number
  newCards?: number
  /** How many of the folded messages only the quick summary read. */
  quickItems?: number
  /** The automatic pins that it made (P1). */
  newPinIds?: string[]
  failure?: Failure
}

/** The one row that a compaction shows in the thread. It is never sent to a model. */
export interface CompactionItem extends Row {
  role: 'compaction'
  compaction: CompactionProgress
}

/** Holds the place of a deleted message, so that positions never shift. */
export interface ErasedItem extends Row {
  role: 'erased'
  /** The role of the message that was here, where that is known. */
  was?: Message['role']
}

/** An item that a model can be sent. */
export type Message = SystemItem | UserItem | AssistantItem | ToolItem

/** One row of a conversation. */
export type Item = Message | CompactionItem | ErasedItem

export type Without<T, K extends PropertyKey> = T extends unknown ? Omit<T, K> : never

/** An item that has no position yet. */
export type NewItem = Without<Item, 'seq'>

/** A message as an importer or host describes it, before it is given an id and counted. */
export type MessageDraft = Without<Message, 'id' | 'seq' | 'tokens'>

export function isMessage(item: Item): item is Message {
  return item.role !== 'compaction' && item.role !== 'erased'
}

function piecesOfBody(item: Item | MessageDraft): string[] {
  const files = item.role === 'user' ? (item.attachments ?? []) : []
  const calls = item.role === 'assistant' ? (item.toolCalls ?? []) : []
  return [
    item.text,
    ...files.flatMap((file) => [
      `\n\n[Attachment: ${file.name}]`,
      ...(file.kind === 'text' ? ['\n', file.text] : []),
    ]),
    ...calls.flatMap((call) => [`\n[Called ${call.name}: `, call.arguments, ']']),
  ]
}

/**
 * All that can be searched, recalled or read back of an item. It starts with `text`; passages are offsets into it.
 * Its length costs nothing, but reading it copies the item's files: take a part with `sliceOfBody`.
 */
export function bodyOf(item: Item | MessageDraft): string {
  return piecesOfBody(item).reduce((body, piece) => body + piece)
}

export function sliceOfBody(item: Item | MessageDraft, from: number, to: number): string {
  let slice = ''
  let start = 0
  for (const piece of piecesOfBody(item)) {
    slice += piece.slice(Math.max(0, from - start), Math.max(0, to - start))
    start += piece.length
  }
  return slice
}

/** The day of an item as written, `YYYY-MM-DD`. */
export function dayOf(item: { createdAt?: string }): string | undefined {
  return item.createdAt?.slice(0, 10)
}
