import * as z from 'zod/mini'
import { LIMITS } from '../limits.ts'

export const upTo = (length: number) => z.string().check(z.maxLength(length))
export const id = upTo(200)
export const line = upTo(2000)
export const text = upTo(LIMITS.messageLength)
export const position = z.int().check(z.nonnegative())
export const tokens = z.int().check(z.positive())
export const modelRef = z.object({ providerId: id, modelId: id })
export const thread = { conversationId: id }
export const item = { ...thread, seq: position }
