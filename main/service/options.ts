import type { ToolSet } from 'ai'
import * as z from 'zod/mini'
import { type ModelOption, modelOption } from '../../src/ai-sdk/model.ts'
import {
  callbackOption,
  type CompactionOptions,
  type Policy,
  resolvePolicy,
  sizeOption,
  switchOption,
} from '../../src/context/options.ts'
import type { ChatModel } from '../models/chat-model.ts'
import type { KeyStore } from '../providers/key-store.ts'

/** The options of `createService`. None is required. */
export interface ServiceOptions extends CompactionOptions {
  /** The folder for the database, made if need be. Without it, nothing outlasts the process. */
  dataDir?: string
  /** Takes no lock and writes nothing. It sees the data as it was when it opened. */
  readOnly?: boolean
  /** Answers every conversation. Without it, the user sets up providers through the settings commands. */
  model?: ModelOption & Pick<ChatModel, 'costOf'>
  /** Writes the summaries in place of the chat model. It may be smaller and cheaper. */
  summaryModel?: ModelOption
  /** Shortens a summary that is over budget, in place of the model that wrote it. */
  compressionModel?: ModelOption
  /** Overrides the chat model's limits, in tokens. They also apply when there is no model. */
  limits?: { window?: number; maxOutput?: number }
  /** Comes before each conversation's own system prompt. */
  systemPrompt?: string
  /** AI SDK tools. One with `needsApproval` waits for the user. */
  tools?: ToolSet
  /** How long a model may stay silent before its reply fails. Default 15 minutes, since some think in silence for long. */
  replyTimeoutMs?: number
  /** Has a conversation's model write its title, in one small call after the first reply. Default: the opening words. */
  generateTitles?: boolean
  /** Holds the keys that the user enters. Default: memory, for this run. */
  keyStore?: KeyStore
  /** Used for the providers and tool servers that the user sets up. Default: the global `fetch`, through the proxy that `env` names. */
  fetch?: typeof fetch
  /** Where provider keys are looked for. Default: `process.env`. */
  env?: Record<string, string | undefined>
}

const text = z.optional(z.string('must be a string'))
const anyObject = z.optional(
  z.custom((value) => typeof value === 'object' && value !== null, 'must be an object'),
)

const shape = {
  dataDir: text,
  readOnly: switchOption,
  model: modelOption,
  summaryModel: modelOption,
  compressionModel: modelOption,
  limits: z.optional(z.strictObject({ window: sizeOption, maxOutput: sizeOption }, 'must be an object')),
  systemPrompt: text,
  tools: anyObject,
  replyTimeoutMs: sizeOption,
  generateTitles: switchOption,
  keyStore: anyObject,
  fetch: callbackOption,
  env: anyObject,
} satisfies Record<Exclude<keyof ServiceOptions, keyof CompactionOptions>, unknown>

type ResolvedOptions = ServiceOptions & Policy & { replyTimeoutMs: number }

export function resolveOptions(options: ServiceOptions): ResolvedOptions {
  return {
    ...options,
    ...resolvePolicy(options, shape),
    replyTimeoutMs: options.replyTimeoutMs ?? 15 * 60 * 1000,
  }
}
