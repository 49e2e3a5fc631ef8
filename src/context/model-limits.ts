import { type Allowance, ALLOWANCE_LASTS_MS, allowanceIn, outputAllowed } from '../failures/allowance.ts'
import type { AnsweredRequest, ReadOutcome } from '../failures/attempts.ts'
import type { ProviderFault } from '../failures/classify.ts'
import { ceilingOf, type Reading, SMALLEST_TRUNCATION, withReading } from '../failures/truncation.ts'
import type { WindowSource } from '../history/records.ts'
import type { ModelProfile } from './model-profile.ts'

const ASSUMED_WINDOW = 8192
const SMALLEST_WINDOW = 512
const LARGEST_RESERVE = 32_000
/** Enforced limits have dipped for a day and recovered, so a learned one is forgotten after that long. */
const LEARNED_FOR_MS = 24 * 60 * 60 * 1000
/** Real tokenizers stay within these multiples of our count. */
const LOWEST_RATIO = 0.55
const HIGHEST_RATIO = 3

/** What a model's replies and errors have taught us. It is stored, since requests depend on it. */
export interface Learned {
  /** The provider's tokens for each of ours. */
  scale?: number
  /** The raw tokens of the largest request that was answered. */
  largest?: { raw: number; at: number }
  /** The largest request known to have been read whole. */
  peak?: Reading
  /** The latest readings, while each is lower than our own count. */
  lowReadings?: Reading[]
  /** The raw tokens of a request that was refused for no known reason, after which half of it was answered. */
  suspect?: { raw: number; at: number }
  limit?: { window?: number; maxOutput?: number; truncates?: boolean; configured?: number; at: number }
  allowance?: Allowance
  /** Overflow errors since the last accepted request. */
  refusals?: number
  /** The server reports too little even for a request that fits. */
  usageUnreliable?: boolean
}

export interface LearnedStore {
  get(modelKey: string): Learned | undefined
  set(modelKey: string, learned: Learned): void
}

export interface Limits {
  window: number
  windowSource: WindowSource
  /** The most that a reply may be, whatever room there is. */
  maxOutput: number
  /** The room kept for the reply. */
  reserve: number
  scale: number
  calibrated: boolean
  /** The limits in force that the server taught us, and that the user can have forgotten (R8). */
  learned?: { window?: number; maxOutput?: number }
}

/** A model's limits: as configured, then corrected by what its server reports and refuses (R1, R4, R8). */
export class ModelLimits {
  readonly profile: ModelProfile
  readonly #store: LearnedStore

  constructor(profile: ModelProfile, store: LearnedStore) {
    this.profile = profile
    this.#store = store
  }

  /** `cap` is a conversation's own limit on the window. */
  current(cap?: number): Limits {
    const { scale, limit } = this.#learned()
    let window = this.profile.window ?? cap ?? ASSUMED_WINDOW
    let windowSource = this.profile.window === undefined ? 'assumed' : (this.profile.windowSource ?? 'user')
    if (cap !== undefined && cap <= window) [window, windowSource] = [cap, 'conversation']
    if (limit?.window !== undefined && limit.window < window)
      [window, windowSource] = [limit.window, 'learned']
    const configuredOutput = Math.min(this.profile.maxOutput ?? Infinity, LARGEST_RESERVE)
    const maxOutput = Math.min(configuredOutput, limit?.maxOutput ?? Infinity)
    const reserve = Math.min(maxOutput, Math.floor(window / 4))
    const learned = {
      ...(windowSource === 'learned' && { window }),
      ...(maxOutput < configuredOutput && { maxOutput }),
    }
    return {
      window,
      windowSource,
      maxOutput,
      reserve,
      scale: scale ?? 1,
      calibrated: scale !== undefined,
      ...(Object.keys(learned).length > 0 && { learned }),
    }
  }

  /** The most output that the account's credit or cap per minute is known to leave a request of this size. */
  allowedOutput(raw: number): number {
    const { allowance, scale = 1 } = this.#learned()
    return outputAllowed(allowance, raw, scale)
  }

  /** Forgets the learned limits and the evidence for them. The calibration stays. */
  forget(): void {
    this.#store.set(this.profile.key, { scale: this.#learned().scale })
  }

  /** Call between turns, so that a request stays a function of what is stored. */
  forgetOldLimit(): void {
    const learned = this.#learned()
    for (const field of ['limit', 'largest', 'suspect', 'allowance'] as const) {
      const at = learned[field]?.at
      const lasts = field === 'allowance' ? ALLOWANCE_LASTS_MS : LEARNED_FOR_MS
      if (at !== undefined && Math.abs(Date.now() - at) > lasts) this.#save({ [field]: undefined })
    }
  }

  /** Learns from a request that was answered, and says whether the server read all of it. */
  accepted(request: AnsweredRequest, reported: number | undefined): ReadOutcome {
    const sent = request.rawTokens
    const learned = this.#learned()
    const { outcome, changes } =
      reported && !learned.usageUnreliable
        ? this.#judge(learned, request, reported)
        : { outcome: 'whole' as const, changes: {} }
    this.#save({
      ...changes,
      refusals: undefined,
      ...(sent > (learned.largest?.raw ?? 0) && { largest: { raw: sent, at: Date.now() } }),
      ...(sent >= (learned.suspect?.raw ?? Infinity) && { suspect: undefined }),
    })
    return outcome
  }

  /** The window for a request of at most half the size, if size could be why this one was refused (R4). */
  trialWindow(refusedRaw: number): number | undefined {
    const { largest } = this.#learned()
    const window = this.#windowHolding(refusedRaw / 2)
    return refusedRaw > (largest?.raw ?? 0) && window >= SMALLEST_WINDOW ? window : undefined
  }

  /** The first success may be chance. The second teaches a window (R8). */
  trialSucceeded(refusedRaw: number, window: number): void {
    const { suspect, largest } = this.#learned()
    this.#save({ suspect: suspect ? undefined : { raw: refusedRaw, at: Date.now() } })
    const known = this.#windowHolding(largest?.raw ?? 0)
    if (suspect) this.#save({ limit: this.#limitWith({ window: Math.max(window, known), truncates: false }) })
  }

  /** Learns from a refused request. Says whether a smaller request could now succeed. */
  refused(raw: number, maxOutputTokens: number, fault: ProviderFault): boolean {
    const allowance = allowanceIn(fault, raw, maxOutputTokens)
    if (allowance) this.#save({ allowance })
    if (fault.failure.code === 'output-limit') {
      const stated = fault.maxOutput !== undefined && fault.maxOutput < maxOutputTokens
      const maxOutput = stated ? fault.maxOutput! : Math.floor(maxOutputTokens / 2)
      if (maxOutput < 64) return false
      this.#save({ limit: this.#limitWith({ maxOutput }) })
      return true
    }
    if (fault.failure.code !== 'overflow') return false

    const before = this.current()
    const refusals = (this.#learned().refusals ?? 0) + 1
    const ratio = (fault.promptTokens ?? 0) / raw
    const counted = ratio > before.scale && ratio <= HIGHEST_RATIO
    const scale = counted ? Math.max(before.scale, this.#scaleFrom(raw, fault.promptTokens!)) : before.scale
    this.#save({ refusals, ...(counted && { scale }) })

    const asked = raw * scale + maxOutputTokens
    const stated = fault.limit !== undefined && fault.limit >= SMALLEST_WINDOW ? fault.limit : Infinity
    // When the numbers do not explain the refusal, step down from what was asked, faster if it repeats.
    const explained = Math.min(stated, before.window) < asked
    const window = explained ? stated : Math.floor(asked * (refusals > 1 ? 0.6 : 0.8))
    if (window < SMALLEST_WINDOW) return false
    if (window < before.window) this.#save({ limit: this.#limitWith({ window, truncates: false }) })
    return true
  }

  /** The window that leaves room for a reply beside a request of this size. */
  #windowHolding(raw: number): number {
    const { scale, maxOutput } = this.current()
    return Math.floor(raw * scale + Math.min(maxOutput, (raw * scale) / 3))
  }

  /** What a server's count of a request says about its tokenizer and its window. */
  #judge(
    { scale = 1, peak, limit, lowReadings = [] }: Learned,
    { rawTokens: sent, unsureTokens: unsure = 0, request }: AnsweredRequest,
    reported: number,
  ): { outcome: ReadOutcome; changes: Learned } {
    // What is unsure counts only as far as the reading bears it out.
    const raw = Math.max(sent - unsure, Math.min(sent, Math.floor(reported / scale)))
    const ratio = reported / raw
    if (limit?.truncates && ratio < LOWEST_RATIO && raw * scale <= limit.window!)
      return { outcome: 'whole', changes: { limit: undefined, usageUnreliable: true } }

    const isLow = reported >= SMALLEST_TRUNCATION && ratio < 0.97 * Math.min(1, scale)
    const startId = request?.messages.find(({ itemIds }) => itemIds.length > 0)?.itemIds[0]
    const reading = { raw, reported, startId }
    const run = isLow ? withReading(lowReadings, reading) : undefined
    const ceiling = run && ceilingOf(run)
    if (ceiling) {
      // Ollama keeps only half its window of a request that is too long.
      const window = peak && peak.reported < 2.2 * ceiling ? Math.max(ceiling, peak.reported) : ceiling
      const changes = { limit: this.#limitWith({ window, truncates: true }), lowReadings: undefined }
      return { outcome: 'truncated', changes }
    }
    // A small request in between says nothing about the large ones.
    const changes = { lowReadings: run ?? lowReadings.filter((low) => low.reported > reported) }
    if (ratio < LOWEST_RATIO) return { outcome: isLow ? 'doubtful' : 'whole', changes }
    const hasGrown = peak !== undefined && peak.startId === startId && raw > peak.raw
    const levelled = hasGrown && reported - peak.reported < 0.5 * (raw - peak.raw)
    if (levelled || ratio > HIGHEST_RATIO) return { outcome: 'whole', changes }
    const highest = peak && peak.reported >= reported ? peak : reading
    return { outcome: 'whole', changes: { ...changes, scale: this.#scaleFrom(raw, reported), peak: highest } }
  }

  /** A chat template's fixed overhead must not pass for a ratio, so a small request counts for less. */
  #scaleFrom(raw: number, reported: number): number {
    const sample = Math.max(raw, Math.min(4000, this.current().window / 4))
    const ratio = 1 + (reported - raw) / sample
    // The next request holds other text, so the scale errs on the high side.
    return Math.ceil(100 * (ratio > 1 ? ratio + Math.min(0.02, ratio - 1) : Math.min(1, ratio + 0.15))) / 100
  }

  #learned(): Learned {
    const learned = this.#store.get(this.profile.key) ?? {}
    // Setting another window by hand overrules what was learned under the old one.
    return learned.limit?.configured === this.profile.window ? learned : { ...learned, limit: undefined }
  }

  #limitWith(limit: Partial<NonNullable<Learned['limit']>>): Learned['limit'] {
    return { ...this.#learned().limit, ...limit, configured: this.profile.window, at: Date.now() }
  }

  #save(changes: Learned): void {
    this.#store.set(this.profile.key, { ...this.#learned(), ...changes })
  }
}
