import { Attempts } from '../failures/attempts.ts'
import { classifyError } from '../failures/classify.ts'
import { newestFirst } from '../history/turns.ts'
import type { Fields } from '../messages/fields.ts'
import type { Assembled } from '../request/assemble.ts'
import { copyOf, type HostConversation } from './host-conversation.ts'
import { LEAST_INPUT_TOKENS, type RequestExtras } from './request-extras.ts'
import { writeRequest } from './write-request.ts'

/** The options of `prepare`. */
export interface PrepareOptions extends RequestExtras {
  /** Stops the wait, and any summary that is being written, until the request is finished. */
  signal?: AbortSignal
}

/** A request that fits, in the shape of the messages that it was made from. */
export interface PreparedRequest<Message> {
  messages: Message[]
  /** Its size, with the system prompt and tools. */
  tokens: number
  /** The room that is kept for the reply. */
  maxOutputTokens: number
  /** Call it when the reply has ended. The provider's count of all input, cached tokens too, corrects Pleat's own. */
  finish(inputTokens?: number): void
  /** Give it what the call threw. It resolves to a request to send instead, or throws the error again if none would help. */
  retry(error: unknown): Promise<PreparedRequest<Message>>
}

/** One call of the host's, from its messages to its reply, through any refusals. */
export class HostRequest<Message extends object> {
  readonly #conversation: HostConversation
  readonly #messages: readonly Fields[]
  readonly #options: PrepareOptions
  readonly #stop = new AbortController()
  readonly #signal = this.#stop.signal
  /** Lets go of the host's signals. */
  readonly #finished = new AbortController()
  #attempts: Attempts | undefined
  /** Set once a refusal has lowered it for this call. */
  #outputLimit: number | undefined

  constructor(conversation: HostConversation, messages: readonly Message[], options: PrepareOptions) {
    this.#conversation = conversation
    this.#messages = copyOf(messages)
    this.#options = options
    if (options.signal) this.stopOn(options.signal)
  }

  /** Until the request is finished, this signal stops it and the summary that is being written. */
  stopOn(signal: AbortSignal): void {
    const stop = (): void => {
      this.#stop.abort(signal.reason)
      if (this.#attempts) this.#conversation.jobs.cancelSummary()
    }
    if (signal.aborted) stop()
    else signal.addEventListener('abort', stop, { once: true, signal: this.#finished.signal })
  }

  /** With `trialWindow`, a smaller request that stores nothing unless it is answered (R4). */
  prepare(trialWindow?: number): Promise<PreparedRequest<Message>> {
    const conversation = this.#conversation
    const { compactor } = conversation
    return conversation.jobs.run(async () => {
      await conversation.follow(this.#messages, this.#options)
      this.#signal.throwIfAborted()
      if (!this.#attempts) this.#startTurn()
      const { modelLimits, writer, policy } = conversation.inputs()
      this.#attempts ??= new Attempts(modelLimits, { waits: false })
      if (trialWindow) return this.#describe(await compactor.prepareSmaller(trialWindow, this.#signal))
      try {
        if (policy.turnMaintenanceMode === 'foreground') await conversation.jobs.maintain()
        const assembled = await compactor.prepareRequest(this.#signal)
        // On a server that runs one request at a time, a summary now would hold up the reply (M2).
        if (writer?.modelLimits.profile.concurrency === 'serial') compactor.yieldTask()
        else conversation.jobs.maintainSoon()
        return this.#describe({ assembled })
      } finally {
        conversation.save()
      }
    }, this.#signal)
  }

  #startTurn(): void {
    const { followed, learned, compactor } = this.#conversation
    const items = newestFirst(followed.history, [{ from: 0, to: followed.history.length }])
    const newest = items.find(({ role }) => role !== 'compaction' && role !== 'system')
    if (newest?.role !== 'user') return
    learned.startTurn()
    compactor.startTurn()
    compactor.checkFits(newest)
  }

  #describe({ assembled, keep }: { assembled: Assembled; keep?: () => void }): PreparedRequest<Message> {
    const conversation = this.#conversation
    const { history, transcript, messages, system } = conversation.followed
    const { layout, rawTokens, request } = assembled
    const tail = layout.flatMap((part) =>
      part.kind === 'item' ? { ...transcript.origins[part.item.seq]!, ...part } : [],
    )
    // A provider reads nothing before its own summary.
    const firstRead = tail.findLastIndex((part) => part.providerSummaryTokens)
    const unsureTokens = tail.reduce(
      (sum, part, at) => sum + (at < firstRead || part.guessed ? part.item.tokens : (part.unsureTokens ?? 0)),
      assembled.unsureTokens,
    )
    const boundFrom = this.#noteAdditions(assembled)

    const prepared: PreparedRequest<Message> = {
      messages: [...system.messages, ...writeRequest(layout, transcript, messages, boundFrom)] as Message[],
      tokens: request.tokens,
      maxOutputTokens: request.maxOutputTokens,
      finish: (inputTokens) => {
        this.#finished.abort()
        if (conversation.followed.history === history) keep?.()
        this.#attempts!.answered(
          { rawTokens, unsureTokens: Math.min(rawTokens - 1, unsureTokens) },
          inputTokens,
        )
        conversation.save()
        conversation.setup.shown?.onChange()
        if (!this.#signal.aborted) void conversation.jobs.maintain()
      },
      retry: (error) => {
        // The fault may lie in the guess of a file's size, and then it says nothing about the window (R8).
        if (tail.some((part) => part.guessed && !part.card)) conversation.learned.doubt()
        return this.#retry(error, prepared, rawTokens)
      },
    }
    return prepared
  }

  async #retry(error: unknown, sent: PreparedRequest<Message>, rawTokens: number): Promise<typeof sent> {
    const fault = classifyError(error)
    // An output limit that the host set itself is not Pleat's to lower.
    const fixedOutput = this.#options.maxOutputTokens
    if (fixedOutput && fault.failure.code === 'output-limit') throw error
    if (fixedOutput && fault.limit && fault.promptTokens && fault.promptTokens < fault.limit) {
      if (fault.limit - fixedOutput < LEAST_INPUT_TOKENS) throw error
      this.#conversation.serverCountsOutput = true
    }
    const maxOutputTokens = fixedOutput ?? this.#outputLimit ?? sent.maxOutputTokens
    const next = await this.#attempts!.afterFailure(
      fault,
      { rawTokens, maxOutputTokens },
      this.#signal,
    ).catch(() => {})
    this.#conversation.save()
    if (next?.kind === 'rebuild') return this.prepare()
    if (next?.kind === 'trial') return this.prepare(next.window).catch(() => Promise.reject(error))
    if (next?.kind !== 'resend' || (fixedOutput && next.maxOutputTokens < fixedOutput)) throw error
    this.#outputLimit = next.maxOutputTokens
    return { ...sent, maxOutputTokens: Math.min(sent.maxOutputTokens, next.maxOutputTokens) }
  }

  /** The position from which replies were written under what Pleat now adds to the host's messages. */
  #noteAdditions({ layout, prefix }: Assembled): number {
    const conversation = this.#conversation
    const places = layout.flatMap((part, at) => (part.kind !== 'item' || part.card ? at : []))
    const digest = places.length > 0 ? `${prefix} ${places.join()}` : ''
    const { additions = { digest: '', from: 0 }, followed } = conversation
    const from = Math.min(followed.history.length, additions.digest === digest ? additions.from : Infinity)
    conversation.additions = { digest, from }
    return from
  }
}
