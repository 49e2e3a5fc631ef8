import { scaled } from '../context/budget.ts'
import type { CutState, RequestContext } from '../context/request-context.ts'
import type { Passage } from '../history/passage.ts'
import { storedRecall } from '../memory/recall/turn-recall.ts'
import { fingerprint } from '../text/fingerprint.ts'
import { layOut, type LayoutPart, readTail, toMessageList } from './layout.ts'
import { type Measure, scaledParts, sumOf } from './measure.ts'
import type { ChatRequest } from './request.ts'

export interface Assembled {
  request: ChatRequest
  /** The same request before it is made into messages, for a host that sends its own. */
  layout: LayoutPart[]
  /** Our own count, to set against what the provider reports. */
  rawTokens: number
  /** The part of it that a server may price far lower, or leave out. */
  unsureTokens: number
  recalled: Passage[]
  /** Changes whenever anything before the running turn's rounds does. */
  prefix: string
}

/** The request, as a pure function of what is stored. */
export function assemble(context: RequestContext, state: CutState, size: Measure): Assembled {
  const recall = storedRecall(context, state, size.used)
  const { pins, summary } = size.raw
  const shape = [
    state.head?.id,
    state.cards.map((card) => card.tokens),
    pins,
    summary,
    recall.tokens,
    context.toolTokens,
    context.system,
    context.carried,
  ]
  const prefix = fingerprint(shape.join())
  const layout = layOut(context, state, readTail(context, state), { recall: recall.text })
  const list = toMessageList(context, layout, prefix)
  const raw = { ...size.raw, recall: recall.tokens }
  const request = {
    system: context.system,
    messages: list.messages,
    parts: scaledParts(context, raw),
    tokens: scaled(context.budget, sumOf(raw)),
    maxOutputTokens: Math.min(context.budget.limits.reserve, context.modelLimits.allowedOutput(sumOf(raw))),
  }
  // The measure counts reasoning that a changed prefix keeps from being sent.
  const unsureTokens = context.toolTokens + list.unsureTokens + Math.max(0, raw.tail - list.tokens)
  return { request, layout, rawTokens: sumOf(raw), unsureTokens, recalled: recall.passages, prefix }
}
