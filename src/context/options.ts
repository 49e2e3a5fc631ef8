import * as z from 'zod/mini'
import { PleatError } from '../failures/failure.ts'
import type { Message } from '../history/item.ts'
import type { CutMetrics } from '../history/records.ts'
import type { TokenCounter } from '../text/counter.ts'
import type { Summarizer } from './summarizer.ts'

/** Text that a host keeps word for word. A later pin with the same name replaces it; an empty text removes it. */
export interface HostPin {
  name: string
  text: string
}

/** How compaction behaves. The service and `createPrepareStep` take the same options. */
export interface CompactionOptions {
  /** Writes the summaries in place of a model. */
  summarizer?: Summarizer
  /** Whether a summary over its budget gets one call to shorten it before its oldest records go. Default true. */
  compressSummaries?: boolean
  /** How long one compaction may take, all its stages together. Default: five minutes if a turn waits for it, otherwise no limit. */
  compactionTimeoutMs?: number
  /** Replaces the o200k counter. Reported usage corrects either. */
  countTokens?: TokenCounter
  /** How many of the newest tool results stay whole while they fit. Default 5. */
  keepToolResults?: number
  /**
   * Words the last line of a card, to tell the model how to read the original. Write prose, such as "The full text
   * can be read with the read_file tool, handle X". A footer that looks like a call gets copied into replies as code,
   * and the default names no tool, because the library cannot know which are bound.
   */
  recoveryFooter?: (handle: string) => string
  /** Asked about each message as it is folded. What it returns stays in the request, such as a skill that the message loaded. */
  pins?: (message: Message) => HostPin | undefined
  /** Whether folded passages that bear on the newest message come back. Default true. */
  recall?: boolean
  /** Whether summaries are written while the conversation goes on (the default), or awaited at the end of a turn. */
  turnMaintenanceMode?: 'background' | 'foreground'
  /** Gets the figures of each cut, which hold no text. Leave it out and nothing is emitted. */
  onMetrics?: (metrics: CutMetrics) => void
}

type Defaulted = 'compressSummaries' | 'keepToolResults' | 'recall' | 'turnMaintenanceMode'

/** The options with their defaults filled in, once, at the entry point. */
export type Policy = CompactionOptions & Required<Pick<CompactionOptions, Defaulted>>

export const callbackOption = z.optional(
  z.custom((value) => typeof value === 'function', 'must be a function'),
)
export const switchOption = z.optional(z.boolean('must be true or false'))
export const sizeOption = z.optional(z.int('must be a whole number').check(z.positive('must be above 0')))

const compactionShape = {
  summarizer: callbackOption,
  compressSummaries: switchOption,
  compactionTimeoutMs: sizeOption,
  countTokens: callbackOption,
  keepToolResults: z.optional(z.int('must be a whole number').check(z.nonnegative('must be 0 or more'))),
  recoveryFooter: callbackOption,
  pins: callbackOption,
  recall: switchOption,
  turnMaintenanceMode: z.optional(
    z.enum(['background', 'foreground'], 'must be "background" or "foreground"'),
  ),
  onMetrics: callbackOption,
} satisfies Record<keyof CompactionOptions, unknown>

/** Checks every option, those in `hostShape` too, and names the first that is wrong. */
export function resolvePolicy(options: CompactionOptions, hostShape: z.core.$ZodLooseShape = {}): Policy {
  const issue = z.strictObject({ ...compactionShape, ...hostShape }).safeParse(options).error?.issues[0]
  if (issue?.code === 'unrecognized_keys') {
    throw new PleatError('invalid-input', `There is no option "${[...issue.path, issue.keys[0]].join('.')}".`)
  }
  if (issue) throw new PleatError('invalid-input', `The option "${issue.path.join('.')}" ${issue.message}.`)
  return {
    ...options,
    compressSummaries: options.compressSummaries ?? true,
    keepToolResults: options.keepToolResults ?? 5,
    recall: options.recall ?? true,
    turnMaintenanceMode: options.turnMaintenanceMode ?? 'background',
  }
}
