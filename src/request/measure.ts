import { scaled } from '../budget/budget.ts'
import { MESSAGE_OVERHEAD } from '../tokens/counter.ts'
import { recordTextsOf } from './record-text.ts'
import type { RequestParts } from './request.ts'
import type { Force, Scene } from './scene.ts'
import { weighTail } from './weigh-tail.ts'

/** Servers limit bytes and images as well as tokens. Base64 adds a third, and the lowest known cap is 20 MB. */
const IMAGE_BUDGET = { bytes: 14 * 1024 * 1024, count: 20 }

/** The size of a request in raw tokens, before recall. */
export interface Measure {
  raw: RequestParts
  /** Pins, summary and tail: what the thresholds are compared with. */
  used: number
  /** Tool results in the tail that are still whole. */
  resultTokens: number
  fits: boolean
}

export function imagesFit(images: readonly { bytes: number }[]): boolean {
  const bytes = images.reduce((sum, image) => sum + image.bytes, 0)
  return images.length <= IMAGE_BUDGET.count && bytes <= IMAGE_BUDGET.bytes
}

/** The one count behind the meter, the triggers and the check before sending (R1). */
export function measure(scene: Scene, force: Force): Measure {
  const tail = weighTail(scene, force)
  const texts = recordTextsOf(force)
  const pins = recordTokens(scene, texts.pins)
  const summary = recordTokens(scene, texts.summary)
  const used = pins + summary + tail.tokens
  const raw = { system: scene.budget.fixed, pins, summary, tail: tail.tokens, recall: 0 }
  return {
    raw,
    used,
    resultTokens: tail.resultTokens,
    fits: used <= scene.budget.usable && imagesFit(tail.images),
  }
}

export function recordTokens(scene: Scene, text: string): number {
  return text ? scene.count(text) + MESSAGE_OVERHEAD : 0
}

export function sumOf(parts: RequestParts): number {
  return parts.system + parts.pins + parts.summary + parts.tail + parts.recall
}

/** The parts as the model would count them. */
export function scaledParts({ budget }: Scene, raw: RequestParts): RequestParts {
  return {
    system: scaled(budget, raw.system),
    pins: scaled(budget, raw.pins),
    summary: scaled(budget, raw.summary),
    tail: scaled(budget, raw.tail),
    recall: scaled(budget, raw.recall),
  }
}
