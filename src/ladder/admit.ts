import { scaled } from '../budget/budget.ts'
import { cardFor } from '../cards/choose-cards.ts'
import { PleatError } from '../failures/failure.ts'
import type { UserItem } from '../history/item.ts'
import { imagesFit } from '../request/measure.ts'
import { SIDE_NOTE } from '../request/record-text.ts'
import type { Scene } from '../request/scene.ts'
import { current } from './candidate.ts'
import { roomForTail } from './plan-fold.ts'

/** With less than this for the conversation itself, no compaction could help. */
const LEAST_USABLE = 128

/** Refuses, before any paid call, a system prompt that leaves no room. */
export function checkFixedParts({ budget }: Scene): void {
  if (budget.usable >= LEAST_USABLE) return
  const { window, reserve } = budget.limits
  const sizes = `They take ${scaled(budget, budget.fixed)} of its ${window} tokens, and ${reserve} are kept for the reply.`
  throw new PleatError('system-too-large', sizes)
}

/** Refuses a message that could not be sent even with everything else folded and its files set aside (rung 6). */
export function checkMessageFits(scene: Scene, message: Omit<UserItem, 'seq'> & { seq?: number }): void {
  checkFixedParts(scene)
  const { budget, history, count } = scene
  const files = message.attachments ?? []
  if (!imagesFit(files.filter((file) => file.kind === 'image'))) throw new PleatError('too-many-bytes')
  if (message.tokens < budget.usable / 2) return

  const tokens =
    (files.length > 0 && cardFor(scene, { seq: history.length, ...message })?.tokens) || message.tokens
  // A message with a position is in the count already.
  const free = budget.usable - current(scene).size.used + (message.seq === undefined ? 0 : message.tokens)
  const room =
    Math.max(free, roomForTail(scene, undefined)) - (scene.inherited === undefined ? 0 : count(SIDE_NOTE))
  if (tokens <= room) return
  const sizes = `It is ${scaled(budget, tokens)} tokens, and there is room for ${scaled(budget, room)}.`
  throw new PleatError('message-too-large', sizes)
}
