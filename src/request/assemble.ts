import { scaled } from '../budget/budget.ts'
import { fingerprint } from '../history/fingerprint.ts'
import type { Passage } from '../history/records.ts'
import { layOut, readTail } from './layout.ts'
import { type Measure, scaledParts, sumOf } from './measure.ts'
import type { ChatRequest } from './request.ts'
import type { Force, Scene } from './scene.ts'
import { storedRecall } from './turn-recall.ts'

export interface Assembled {
  request: ChatRequest
  /** Our own count, to set against what the provider reports. */
  rawTokens: number
  /** The part of it that a server may price far lower, or leave out. */
  unsureTokens: number
  recalled: Passage[]
  /** Changes whenever anything before the running turn's rounds does. */
  prefix: string
}

/** The request, as a pure function of what is stored. */
export function assemble(scene: Scene, force: Force, size: Measure): Assembled {
  const recall = storedRecall(scene, force, size)
  const { pins, summary } = size.raw
  const shape = [
    force.head?.id,
    force.cards.length,
    pins,
    summary,
    recall.tokens,
    scene.toolTokens,
    scene.system,
  ]
  const prefix = fingerprint(shape.join())
  const list = layOut(scene, force, readTail(scene, force), { recall: recall.text, prefix })
  const raw = { ...size.raw, recall: recall.tokens }
  const request = {
    system: scene.system,
    messages: list.messages,
    parts: scaledParts(scene, raw),
    tokens: scaled(scene.budget, sumOf(raw)),
    maxOutputTokens: scene.budget.limits.reserve,
  }
  // The measure counts reasoning that a changed prefix keeps from being sent.
  const unsureTokens = scene.toolTokens + list.unsureTokens + Math.max(0, raw.tail - list.tokens)
  return { request, rawTokens: sumOf(raw), unsureTokens, recalled: recall.passages, prefix }
}
