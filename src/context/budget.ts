import type { Limits } from './model-limits.ts'

/** What a chat template adds around a whole request. */
const REQUEST_OVERHEAD = 3

/** How the window is shared out. Sizes are raw tokens: the model's own, divided by `limits.scale`. */
export interface Budget {
  limits: Limits
  /** The system prompt and tool definitions. */
  fixed: number
  /** What is left for pins, summary, tail and recall. */
  usable: number
  prepareAt: number
  /** Whether a small summary model brought `prepareAt` forward. */
  prepareSource: 'default' | 'summary-model'
  cutAt: number
  /** A cut that gets down to this has freed enough. */
  enoughAt: number
  /** A cut that frees less is not worth the prompt cache that it costs. */
  leastGain: number
  /** Nor is a smaller fold worth a summary call. */
  leastFold: number
  tail: number
  /** The tail that a summary prepared ahead leaves, since all that is said until its cut joins it. */
  earlyTail: number
  summary: number
  pins: number
}

function inputRoom(limits: Limits): number {
  return Math.floor((limits.window - limits.reserve) / limits.scale)
}

export function planBudget(limits: Limits, fixedTokens: number, summaryLimits: Limits = limits): Budget {
  const fixed = fixedTokens + REQUEST_OVERHEAD
  const usable = inputRoom(limits) - fixed
  const share = (part: number, most = Infinity): number =>
    Math.max(0, Math.floor(Math.min(most, usable * part)))
  const earlyTail = share(0.15, 8000)
  const summary = share(0.15, Math.min(8000, inputRoom(summaryLimits) * 0.15))
  // A stage holds about 60% of the summary model's input. Four of them should be enough for one fold.
  const stage = 0.6 * inputRoom(summaryLimits)
  const prepareAt = share(0.7, earlyTail + summary + 4 * stage)
  return {
    limits,
    fixed,
    usable,
    prepareAt,
    prepareSource: prepareAt < share(0.7) ? 'summary-model' : 'default',
    cutAt: share(0.8),
    enoughAt: share(0.5),
    leastGain: share(0.1),
    leastFold: share(0.1, stage),
    tail: share(0.25, 20_000),
    earlyTail,
    summary,
    pins: share(0.1),
  }
}

/** Raw tokens as the model would count them. */
export function scaled(budget: Budget, raw: number): number {
  return Math.round(raw * budget.limits.scale)
}

/** Servers limit bytes and images as well as tokens. Base64 adds a third, and the lowest known cap is 20 MB. */
const IMAGE_BUDGET = { bytes: 14 * 1024 * 1024, count: 20 }

export function imagesFit(images: readonly { bytes: number }[]): boolean {
  const bytes = images.reduce((sum, image) => sum + image.bytes, 0)
  return images.length <= IMAGE_BUDGET.count && bytes <= IMAGE_BUDGET.bytes
}
