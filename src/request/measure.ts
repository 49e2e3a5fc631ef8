import { imagesFit, scaled } from '../context/budget.ts'
import { type CutState, recordTokens, type RequestContext } from '../context/request-context.ts'
import { recordTexts } from '../memory/record-text.ts'
import type { RequestParts } from './request.ts'
import { weighTail } from './weigh-tail.ts'

/** The size of a request in raw tokens, before recall. */
export interface Measure {
  raw: RequestParts
  /** Pins, summary and tail: what the thresholds are compared with. */
  used: number
  /** Tool results in the tail that are still whole. */
  resultTokens: number
  fits: boolean
}

/** The one count behind the meter, the triggers and the check before sending (R1). */
export function measure(context: RequestContext, state: CutState): Measure {
  const tail = weighTail(context, state)
  const texts = recordTexts(context, state)
  const pins = recordTokens(context, texts.pins)
  const summary = recordTokens(context, texts.summary)
  const used = pins + summary + tail.tokens
  const raw = { system: context.budget.fixed, pins, summary, tail: tail.tokens, recall: 0 }
  return {
    raw,
    used,
    resultTokens: tail.resultTokens,
    fits: used <= context.budget.usable && imagesFit(tail.images),
  }
}

export function sumOf(parts: RequestParts): number {
  return parts.system + parts.pins + parts.summary + parts.tail + parts.recall
}

/** The parts as the model would count them. */
export function scaledParts({ budget }: RequestContext, raw: RequestParts): RequestParts {
  return {
    system: scaled(budget, raw.system),
    pins: scaled(budget, raw.pins),
    summary: scaled(budget, raw.summary),
    tail: scaled(budget, raw.tail),
    recall: scaled(budget, raw.recall),
  }
}

/** The whole request before recall, as the model would count it. */
export function scaledTotal({ budget }: RequestContext, size: Measure): number {
  return scaled(budget, sumOf(size.raw))
}
