import * as z from 'zod/mini'
import { type ModelOption, modelOption } from '../ai-sdk/model.ts'
import type { CompactorEvent } from '../compaction/compactor.ts'
import { callbackOption, type CompactionOptions, sizeOption } from '../context/options.ts'
import type { Summarizer } from '../context/summarizer.ts'
import type { CompactorState } from './state.ts'

/** What every way of compacting a host's own messages takes. */
export interface HostOptions extends CompactionOptions {
  /** The chat model's context window, in tokens. */
  window: number
  /** The most that it may write in one reply. At most a quarter of the window, and 32,000, is kept for it. */
  maxOutput?: number
  /**
   * Writes the summaries: an AI SDK model, or a function that sends `instructions` and `prompt` to a model with the
   * chat model's window. Unlike a `summarizer`'s, its reply is checked, and added to the earlier records.
   */
  summaryModel?: ModelOption | Summarizer
  /** Shortens a summary that is over budget, in place of the model that wrote it. */
  compressionModel?: ModelOption
  /** The user's zone, such as `Europe/Paris`. With it, the model is told the date. */
  timeZone?: string
}

/** The options that belong to one conversation. */
export interface ConversationOptions {
  /** What was last saved for this conversation. */
  state?: CompactorState | null
  /** Called when there is something to save, from background work too. */
  onState?: (state: CompactorState) => void
  /** Hears of compactions, of background work that is slow or has failed, and of changes to the next request. */
  onEvent?: (event: CompactorEvent) => void
}

export const hostOptions = {
  window: z.nonoptional(sizeOption, 'must be given'),
  maxOutput: sizeOption,
  summaryModel: z.union(
    [callbackOption, modelOption],
    'must be a function, or an object such as { languageModel, window }',
  ),
  compressionModel: modelOption,
  timeZone: z.optional(z.custom(isTimeZone, 'must name a time zone, such as "Europe/Paris"')),
} satisfies Record<Exclude<keyof HostOptions, keyof CompactionOptions>, unknown>

export const conversationOptions = {
  state: z.optional(z.unknown()),
  onState: callbackOption,
  onEvent: callbackOption,
} satisfies Record<keyof ConversationOptions, unknown>

function isTimeZone(timeZone: unknown): boolean {
  try {
    return typeof timeZone === 'string' && Boolean(new Date().toLocaleDateString('sv', { timeZone }))
  } catch {
    return false
  }
}
