import { PleatError } from '../failures/failure.ts'
import { isMessage, type Stage } from '../history/item.ts'
import { type Range, union } from '../history/ranges.ts'
import type { Checkpoint, Provenance, Trigger } from '../history/records.ts'
import type { Pin } from '../history/pin.ts'
import { batchesOf } from '../history/turns.ts'
import { createPacer, runPaced } from '../pace.ts'
import { type RequestContext, contextOf, tokensIn } from '../context/request-context.ts'
import { type Bounded, boundSummary, reserveUserRecords } from '../memory/summary/bound.ts'
import { callWriter, roomOf } from './call-writer.ts'
import { COMPRESS_INSTRUCTIONS, compressPrompt, parseReply } from '../memory/summary/prompts.ts'
import { createQuickSummary } from '../memory/summary/quick-summary.ts'
import { withoutRecords } from '../memory/summary/records.ts'
import { carryPins } from '../memory/pins/carried-pins.ts'

export const MAX_STAGES = 8
/** A quick summary keeps at most this share of what it folds, so that even a small fold frees room. */
const QUICK_SHARE = 0.5

export interface RunOptions {
  trigger: Trigger
  signal: AbortSignal
  deferred?: boolean
  focus?: string
  /** Its checkpoints are not left for the next run to continue from: a preview, or a redo. */
  aside?: boolean
  maxStages?: number
  /** Replaces the base checkpoint's own, when a redo starts from before the user's edit. */
  userRecords?: readonly string[]
  onStage?(stage: Stage): void
}

/** One attempt to fold: a chain of checkpoints that grows from `head`, with one allowance of calls and time (S4). */
export class Run {
  context: RequestContext
  head: Checkpoint | undefined
  readonly options: RunOptions
  /** Ends with the caller's signal, or at the deadline. It governs model calls only. */
  readonly deadline: AbortSignal
  readonly maxStages: number
  /** One for the whole run, or its short steps would add up to one block. */
  readonly pace: () => Promise<void>
  calls = 0
  stages = 0
  readonly #revision: number

  constructor(context: RequestContext, base: Checkpoint | undefined, options: RunOptions) {
    this.context = context
    this.head = base
    this.options = options
    this.maxStages = options.maxStages ?? MAX_STAGES
    this.pace = createPacer(options.signal)
    this.#revision = context.history.revision
    const allowedMs = context.policy.compactionTimeoutMs * Math.ceil(this.maxStages / MAX_STAGES)
    this.deadline = AbortSignal.any([options.signal, AbortSignal.timeout(Math.min(allowedMs, 2 ** 31 - 1))])
  }

  /** Takes up limits that a refused call has just taught. */
  replan(): void {
    this.context = contextOf(this.context)
  }

  /** Folds `ranges` with no model, however many items they hold. `known` spares the search for instructions. */
  async foldQuickly(
    ranges: Range[],
    reason: NonNullable<Provenance['reason']>,
    known?: Pin[],
  ): Promise<void> {
    const { history, count, budget, policy } = this.context
    const { userRecords, room } = reserveUserRecords(this.#userRecords(), budget.summary, count)
    const previous = withoutRecords(this.head?.summary ?? '', userRecords)
    const budgetTokens = Math.min(room, Math.floor(count(previous) + QUICK_SHARE * tokensIn(history, ranges)))
    const summary = createQuickSummary({ previous, focus: this.options.focus, budgetTokens, count })
    let instructions = known ?? this.head?.instructions ?? []
    let messageCount = 0
    for (const batch of batchesOf(history, ranges, 16)) {
      summary.add(batch)
      messageCount += batch.filter(isMessage).length
      if (!known) instructions = carryPins(instructions, batch, policy)
      await this.pace()
    }
    const bounded = await this.bound(await runPaced(summary.finish(), this.pace), false)
    this.accept(
      this.checkpoint({ sources: ranges, messageCount, instructions }, bounded, { author: 'quick', reason }),
    )
    await this.pace()
  }

  /** Bounds the summary again after its budget shrank, in a checkpoint with no new sources (B3). */
  async rebound(withModel: boolean): Promise<void> {
    const { head } = this
    if (!head || this.context.count(head.summary) <= this.context.budget.summary) return
    const bounded = await this.bound(head.summary, withModel)
    this.accept(
      this.checkpoint(
        { sources: [], messageCount: 0, instructions: head.instructions },
        bounded,
        head.provenance,
      ),
    )
  }

  bound(written: string, withModel: boolean): Promise<Bounded> {
    const { count, budget, policy } = this.context
    const compress = withModel && policy.compressSummaries ? this.#compress.bind(this) : undefined
    return boundSummary({
      written,
      userRecords: this.#userRecords(),
      budgetTokens: budget.summary,
      count,
      compress,
    })
  }

  checkpoint(
    { sources, messageCount, instructions }: Pick<Checkpoint, 'sources' | 'messageCount' | 'instructions'>,
    bounded: Bounded,
    origin: Omit<Provenance, 'bound'>,
  ): Checkpoint {
    const { head } = this
    const id = crypto.randomUUID()
    // An oversized turn would defeat the model again, so it is not offered for a redo.
    const redoable = sources.length > 0 && origin.author === 'quick' && origin.reason !== 'turn-too-large'
    return {
      id,
      previousId: head?.id,
      sources,
      messageCount,
      folded: union(head?.folded ?? [], sources),
      foldedTokens: (head?.foldedTokens ?? 0) + tokensIn(this.context.history, sources),
      summary: bounded.summary,
      userRecords: bounded.userRecords,
      instructions,
      provenance: { ...origin, focus: this.options.focus, bound: bounded.bound },
      firstQuickId: head?.firstQuickId ?? (redoable ? id : undefined),
      firstOutageId: head?.firstOutageId ?? (redoable && origin.reason === 'outage' ? id : undefined),
      createdAt: new Date().toISOString(),
    }
  }

  /** Stores the checkpoint, so that a later failure, cancel or crash keeps it (S3). */
  accept(checkpoint: Checkpoint): void {
    this.options.signal.throwIfAborted()
    const outcome = this.context.history.appendCheckpoint(checkpoint, this.#revision, !this.options.aside)
    if (outcome === 'stale') throw new PleatError('stale')
    this.head = checkpoint
  }

  #userRecords(): readonly string[] {
    return this.options.userRecords ?? this.head?.userRecords ?? []
  }

  async #compress(summary: string, budgetTokens: number): Promise<string | undefined> {
    const writer = this.context.compressor ?? this.context.writer
    if (!writer) return undefined
    const task = {
      kind: 'compress' as const,
      summary,
      instructions: COMPRESS_INSTRUCTIONS,
      prompt: compressPrompt(summary, budgetTokens),
      ...this.callTerms(budgetTokens, roomOf(writer, budgetTokens).maxOutputTokens),
    }
    // Whatever goes wrong, the newest records are kept instead.
    const outcome = await callWriter(writer, task, this.context.count).catch(() => undefined)
    if (outcome?.kind !== 'too-large') this.calls++
    return (outcome?.kind === 'written' && parseReply(outcome.text).summary) || undefined
  }

  callTerms(budgetTokens: number, maxOutputTokens: number) {
    const { trigger, deferred = false } = this.options
    return { budgetTokens, maxOutputTokens, trigger, deferred, signal: this.deadline }
  }
}
