import type { Provenance } from '../../history/records.ts'
import { countPaced, type TokenCounter } from '../../text/counter.ts'
import { newestThatFit, recordsOf, withoutRecords } from './records.ts'

/** The user's own records may take this much of the budget. Beyond it they are only input to the next summary. */
const USER_SHARE = 2 / 3

export interface Bounded {
  summary: string
  userRecords: string[]
  bound: Provenance['bound']
}

/** The user's records that later summaries carry, and the budget that they leave. */
export function reserveUserRecords(
  records: readonly string[],
  budgetTokens: number,
  count: TokenCounter,
): { userRecords: string[]; room: number } {
  if (records.length === 0) return { userRecords: [], room: budgetTokens }
  const kept = newestThatFit(records.join('\n'), Math.floor(budgetTokens * USER_SHARE), count)
  return { userRecords: recordsOf(kept), room: budgetTokens - count(kept) - 2 }
}

/** Brings a summary within budget: unchanged, compressed once, or cut to its newest records (B1, B2). */
export async function boundSummary(input: {
  written: string
  userRecords: readonly string[]
  budgetTokens: number
  count: TokenCounter
  /** Resolves to nothing if the call fails. */
  compress?: (summary: string, budgetTokens: number) => Promise<string | undefined>
}): Promise<Bounded> {
  const { budgetTokens, count } = input
  const { userRecords, room } = reserveUserRecords(input.userRecords, budgetTokens, count)
  let body = withoutRecords(input.written, userRecords)
  const tokens = await countPaced(body, count)
  let outcome: Provenance['bound']['outcome'] = 'within'
  if (tokens > room) {
    const compressed = await input.compress?.(body, room)
    const fits = compressed !== undefined && (await countPaced(compressed, count)) <= room
    outcome = fits ? 'compressed' : 'truncated'
    body = fits ? compressed : newestThatFit(body, room, count)
  }
  const summary = [...userRecords, body].filter(Boolean).join('\n')
  const before = tokens + budgetTokens - room
  return { summary, userRecords, bound: { outcome, before, after: count(summary), budget: budgetTokens } }
}
