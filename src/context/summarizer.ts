import type { Message } from '../history/item.ts'
import type { Pin } from '../history/pin.ts'
import type { Trigger } from '../history/records.ts'
import type { ModelLimits } from './model-limits.ts'

/** All that a summary may be made from. It holds nothing from the tail (F1). */
export interface FoldSource {
  previousSummary: string
  sourceItemIds: readonly string[]
  /** The items of `sourceItemIds`, each whole or as the card that the chat model saw. */
  messages: readonly Message[]
  /** Pins from items that are already folded. */
  pins: readonly Pin[]
  focus?: string
  /** When rounds of a running turn are folded, the user message that they answer. It is not to be summarized. */
  reference?: string
}

/** One call to a summarizer. `instructions` and `prompt` are ready to send to a model, and fit its window. */
export type SummaryTask = ({ kind: 'fold'; source: FoldSource } | { kind: 'compress'; summary: string }) & {
  instructions: string
  prompt: string
  /** A longer summary is compressed, or loses its oldest records. */
  budgetTokens: number
  maxOutputTokens: number
  trigger: Trigger
  /** Nobody is waiting: the call runs in the background. */
  deferred: boolean
  signal: AbortSignal
}

/** A summarizer's answer, with what the model's server said about it. */
export interface SummaryReply {
  text: string
  /** It stopped at the output limit. Such a reply is never stored. */
  cutOff?: boolean
  /** As reported by the server. It shows up a server that silently read only part. */
  inputTokens?: number
}

/** Writes a summary as dated records, one to a line. It may throw. */
export type Summarizer = (task: SummaryTask) => Promise<string | SummaryReply>

/** A summarizer, with the limits of the model behind it. */
export interface SummaryWriter {
  summarize: Summarizer
  modelLimits: ModelLimits
  /** A host's own summarizer, or a scripted model. It writes the whole summary, and its reply is not checked (F8). */
  trusted?: boolean
}

/** The `provider` of a scripted model, by which it is known however a host passes it on. */
export const SCRIPTED_PROVIDER = 'scripted'
