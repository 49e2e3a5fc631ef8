import * as z from 'zod/mini'
import { LIMITS } from '../limits.ts'

export const upTo = (length: number) => z.string().check(z.maxLength(length))
export const id = upTo(200)
export const line = upTo(2000)
export const text = upTo(LIMITS.messageLength)
export const position = z.int().check(z.nonnegative())
export const tokens = z.int().check(z.positive())
export const modelRef = z.strictObject({ providerId: id, modelId: id })
export const thread = { conversationId: id }
/** With `itemId`, a command is refused as `stale` if another item is at `seq` by now. */
export const item = { ...thread, seq: position, itemId: z.optional(id) }
export const temperature = z.number().check(z.gte(0), z.lte(2))
export const reasoningEffort = z.enum(['none', 'low', 'medium', 'high'])

/** How much a model thinks before it answers. */
export type ReasoningEffort = z.infer<typeof reasoningEffort>
