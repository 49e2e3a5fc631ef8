import * as z from 'zod/mini'
import type { Learned } from '../context/model-limits.ts'
import { PleatError } from '../failures/failure.ts'
import { checkpointSchema, cutSchema } from '../formats/archive-schema.ts'
import type { CompactionItem } from '../history/item.ts'
import type { Passage } from '../history/passage.ts'
import type { PinMark } from '../history/pin.ts'
import type { Checkpoint, Cut } from '../history/records.ts'
import type { ReleasedState } from './released-state.ts'

/** What compaction has added to a history. Positions count items. */
export interface Records {
  /** For each position that a record names, a digest of the items up to it. An edit is noticed by these (A3). */
  digests: Record<number, string>
  checkpoints: Checkpoint[]
  preparedId?: string
  /** The last is in force. The others are what an undo or an edit returns to. */
  cuts: Cut[]
  pinMarks: PinMark[]
  /** What was recalled for the user's item at `seq`. */
  recall?: { seq: number; passages: Passage[] }
  /** Only a conversation that a store shows has them. */
  rows: CompactionItem[]
}

export interface CurrentState extends Records {
  version: 2
  /** Random. It finds what this process still holds of the conversation. */
  key: string
  learned: Record<string, Learned>
  /** Replies from position `from` on were written under these additions to the host's messages. */
  additions?: { digest: string; from: number }
}

/** What to keep between turns: plain JSON with the last few summaries. It quotes the conversation, so store it as such. */
export type CompactorState = CurrentState | ReleasedState

/** The state of `createPrepareStep`, which is a compactor's. */
export type PrepareStepState = CompactorState

const position = z.int().check(z.nonnegative())
const amount = z.optional(z.number().check(z.positive()))
const passages = z.array(z.looseObject({ seq: position, from: position, to: position }))
const shared = {
  key: z.string(),
  preparedId: z.optional(z.string()),
  learned: z.record(
    z.string(),
    z.looseObject({ scale: amount, limit: z.optional(z.looseObject({ window: amount, maxOutput: amount })) }),
  ),
}
const stateSchema = z.discriminatedUnion('version', [
  z.object({
    ...shared,
    version: z.literal(1),
    checkpoints: z.array(z.object({ checkpoint: checkpointSchema, digest: z.string() })),
    cut: z.optional(cutSchema),
    recall: z.optional(z.looseObject({ userItemId: z.string(), passages })),
  }),
  z.object({
    ...shared,
    version: z.literal(2),
    digests: z.record(z.string(), z.string()),
    checkpoints: z.array(checkpointSchema),
    cuts: z.array(cutSchema),
    pinMarks: cutSchema.shape.pins,
    recall: z.optional(z.looseObject({ seq: position, passages })),
    rows: z.array(z.object({ id: z.string(), seq: position, compaction: z.object({ status: z.string() }) })),
    additions: z.optional(z.object({ digest: z.string(), from: position })),
  }),
])

export function checkState(state: unknown): void {
  const issue = state == null ? undefined : stateSchema.safeParse(state).error?.issues[0]
  if (!issue) return
  const field = issue.path.length > 0 ? ` Its field "${issue.path.join('.')}" is not.` : ''
  throw new PleatError(
    'invalid-input',
    `The option "state" must be as Pleat gave it, parsed from JSON.${field}`,
  )
}
