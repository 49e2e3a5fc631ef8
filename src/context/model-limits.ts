import type { ProviderFault } from '../failures/classify.ts'
import type { ModelProfile } from './model-profile.ts'
import type { WindowSource } from '../history/records.ts'

const ASSUMED_WINDOW = 8192
const SMALLEST_WINDOW = 512
const LARGEST_RESERVE = 32_000
/** Enforced limits have dipped for a day and recovered, so a learned one is forgotten after that long. */
const LEARNED_FOR_MS = 24 * 60 * 60 * 1000
/** Real tokenizers stay within these multiples of our count. */
const LOWEST_RATIO = 0.55
const HIGHEST_RATIO = 3
/** No server cuts a request down to less, so a smaller reading is just wrong. */
const SMALLEST_TRUNCATION = 900

/** One request is made smaller and sent again at most this many times (R4). */
export const MOST_REFUSALS = 6

/** What a model's replies and errors have taught us. It is stored, since requests depend on it. */
export interface Learned {
  /** The provider's tokens for each of ours. */
  scale?: number
  /** The largest request known to have been read whole. */
  peak?: { raw: number; reported: number }
  limit?: { window?: number; maxOutput?: number; truncates?: boolean; configured?: number; at: number }
  /** Overflow errors since the last accepted request. */
  refusals?: number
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
}

/** A model's limits: as configured, then corrected by what its server reports and refuses (R1, R4). */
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
    const maxOutput = Math.min(
      this.profile.maxOutput ?? Infinity,
      limit?.maxOutput ?? Infinity,
      LARGEST_RESERVE,
    )
    const reserve = Math.min(maxOutput, Math.floor(window / 4))
    return { window, windowSource, maxOutput, reserve, scale: scale ?? 1, calibrated: scale !== undefined }
  }

  /** Call between turns, so that a request stays a function of what is stored. */
  forgetOldLimit(): void {
    const { limit } = this.#learned()
    if (limit && Math.abs(Date.now() - limit.at) > LEARNED_FOR_MS) this.#save({ limit: undefined })
  }

  /**
   * Learns from a request of `sent` raw tokens that was answered, and says whether the server read all of it.
   * `unsure` of them are images, tools and reasoning, which a server may price far lower or leave out.
   */
  accepted(sent: number, reported: number | undefined, unsure = 0): 'whole' | 'truncated' {
    const { scale = 1, peak, limit, refusals, usageUnreliable } = this.#learned()
    if (refusals) this.#save({ refusals: undefined })
    if (!reported || usageUnreliable) return 'whole'
    // What is unsure counts only as far as the reading bears it out.
    const raw = Math.max(sent - unsure, Math.min(sent, Math.floor(reported / scale)))
    const ratio = reported / raw

    if (limit?.truncates && ratio < LOWEST_RATIO && raw * scale <= limit.window!) {
      // It reports too little even for a request that fits, so it miscounts and does not truncate.
      this.#save({ limit: undefined, usageUnreliable: true })
      return 'whole'
    }
    // A truncating server's readings level off while requests grow.
    const grew = peak !== undefined && raw > peak.raw
    const levelled = grew && reported - peak.reported < 0.5 * scale * (raw - peak.raw)
    if (reported >= SMALLEST_TRUNCATION && (ratio < LOWEST_RATIO || (levelled && ratio < 0.85 * scale))) {
      this.#learnLimit({ window: Math.max(reported, grew ? peak.reported : 0), truncates: true })
      return 'truncated'
    }
    if (levelled || ratio < LOWEST_RATIO || ratio > HIGHEST_RATIO) return 'whole'
    // A peak that moved with every turn would cost a write for each.
    const isNewPeak = !peak || raw > 1.05 * peak.raw
    this.#save({ scale: this.#scaleFrom(raw, reported), peak: isNewPeak ? { raw, reported } : peak })
    return 'whole'
  }

  /** Learns from a refused request. Says whether a smaller request could now succeed. */
  refused(raw: number, maxOutputTokens: number, fault: ProviderFault): boolean {
    if (fault.failure.code === 'output-limit') {
      const stated = fault.maxOutput !== undefined && fault.maxOutput < maxOutputTokens
      const maxOutput = stated ? fault.maxOutput! : Math.floor(maxOutputTokens / 2)
      if (maxOutput < 64) return false
      this.#learnLimit({ maxOutput })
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
    if (window < before.window) this.#learnLimit({ window, truncates: false })
    return true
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

  #learnLimit(limit: Partial<NonNullable<Learned['limit']>>): void {
    this.#save({
      limit: { ...this.#learned().limit, ...limit, configured: this.profile.window, at: Date.now() },
    })
  }

  #save(changes: Learned): void {
    this.#store.set(this.profile.key, { ...this.#learned(), ...changes })
  }
}
