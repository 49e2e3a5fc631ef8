import { unlessAborted } from '../unless-aborted.ts'
import { allowanceIn, outputForResending } from './allowance.ts'
import type { ProviderFault } from './classify.ts'
import { type Failure, failure, PleatError } from './failure.ts'

/** One request is made smaller and sent again at most this many times (R4). */
const MOST_REFUSALS = 6
/** The pauses before a failing server is asked again. After the last, it is the user's to decide. */
const RETRY_DELAYS_MS = [400, 1200]
const OVERLOADED_DELAYS_MS = [1000, 2000, 4000, 8000]
const LONGEST_WAIT_MS = 15_000
/** What is asked for under a cap of unknown size. It is only a guess, so later requests do not keep to it. */
const MODEST_OUTPUT = 6144

interface SentRequest {
  rawTokens: number
  maxOutputTokens: number
}

export interface AnsweredRequest {
  rawTokens: number
  /** Of those, the images, tools and reasoning, which a server may price far lower or leave out. */
  unsureTokens?: number
  request?: { messages: readonly { itemIds: readonly string[] }[] }
}

type NextAttempt =
  /** The same request, with this output limit. */
  | { kind: 'resend'; maxOutputTokens: number }
  /** A limit was learned, so the request must be built anew. */
  | { kind: 'rebuild' }
  /** One request under this cap on the window. Nothing may be stored for it until it is answered. */
  | { kind: 'trial'; window: number }

/** How much of a request the server read. `doubtful` is one reading far too low, which alone proves nothing. */
export type ReadOutcome = 'whole' | 'doubtful' | 'truncated'

/** The part of `ModelLimits` that learns from calls. */
interface Learner {
  refused(rawTokens: number, maxOutputTokens: number, fault: ProviderFault): boolean
  accepted(sent: AnsweredRequest, reported: number | undefined): ReadOutcome
  trialWindow(refusedTokens: number): number | undefined
  trialSucceeded(refusedTokens: number, window: number): void
}

/** Decides what follows each failed attempt at one request, as long as nothing of a reply has arrived. */
export class Attempts {
  /** Why the request failed. A trial that fails does not replace it. */
  failure: Failure = failure('request-refused')
  readonly #limits: Learner
  readonly #waits: boolean
  #refusals = 0
  #retries = 0
  #unexplained = 0
  #trial: { refusedTokens: number; window: number } | undefined

  /** Without `waits`, a busy or failing server is left to the caller's own retries. */
  constructor(limits: Learner, { waits = true } = {}) {
    this.#limits = limits
    this.#waits = waits
  }

  /** Waits if waiting can help. Throws a `PleatError` if nothing can. */
  async afterFailure(fault: ProviderFault, sent: SentRequest, signal: AbortSignal): Promise<NextAttempt> {
    if (this.#trial && !signal.aborted) throw new PleatError(this.failure)
    this.failure = fault.failure
    const smaller = this.#refusals < MOST_REFUSALS ? this.#smaller(fault, sent) : undefined
    if (smaller) {
      this.#refusals++
      return smaller
    }

    const resend = { kind: 'resend', maxOutputTokens: sent.maxOutputTokens } as const
    if (fault.unexplained) this.#unexplained++
    const delay = delaysFor(fault)[this.#retries++]
    if (delay !== undefined) {
      if (!this.#waits || (fault.retryAfterMs ?? 0) > LONGEST_WAIT_MS) throw new PleatError(fault.failure)
      await sleep(fault.retryAfterMs ?? delay, signal)
      return resend
    }

    const window = fault.unexplained && this.#limits.trialWindow(sent.rawTokens)
    if (!window) throw new PleatError(fault.failure)
    if (this.#unexplained < 2) return resend
    this.#trial = { refusedTokens: sent.rawTokens, window }
    return { kind: 'trial', window }
  }

  /** Learns from the attempt that was answered. `reported` is the server's count of its input. */
  answered(sent: AnsweredRequest, reported: number | undefined): ReadOutcome {
    const outcome = this.#limits.accepted(sent, reported)
    if (this.#trial) this.#limits.trialSucceeded(this.#trial.refusedTokens, this.#trial.window)
    this.#trial = undefined
    return outcome
  }

  #smaller(fault: ProviderFault, { rawTokens, maxOutputTokens }: SentRequest): NextAttempt | undefined {
    if (this.#limits.refused(rawTokens, maxOutputTokens, fault)) return { kind: 'rebuild' }
    const allowance = allowanceIn(fault, rawTokens, maxOutputTokens)
    const less = allowance ? outputForResending(allowance) : fault.mayCountOutput && MODEST_OUTPUT
    return less && less < maxOutputTokens ? { kind: 'resend', maxOutputTokens: less } : undefined
  }
}

function delaysFor({ failure: { code }, overloaded }: ProviderFault): number[] {
  if (overloaded) return OVERLOADED_DELAYS_MS
  return code === 'rate-limited' || code === 'server-error' || code === 'stream-broken' ? RETRY_DELAYS_MS : []
}

async function sleep(ms: number, signal: AbortSignal): Promise<void> {
  let timer: ReturnType<typeof setTimeout> | undefined
  const elapsed = new Promise((resolve) => (timer = setTimeout(resolve, ms)))
  await unlessAborted(elapsed, signal).finally(() => clearTimeout(timer))
}
