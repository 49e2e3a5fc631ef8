import { clipToTokens, type TokenCounter } from '../../text/counter.ts'

/** The date that opens a record. */
export const DATED = /^\W*\[\d{4}-\d\d-\d\d[^\]]{0,30}\]/

/** A summary is a list of records, one to a line. */
export function recordsOf(summary: string): string[] {
  return summary.split(/\r?\n/).filter((line) => line.trim())
}

/** The newest records that fit or, if none does, the end of the newest (B2). */
export function newestThatFit(summary: string, budgetTokens: number, count: TokenCounter): string {
  const records = recordsOf(summary)
  const kept: string[] = []
  let room = budgetTokens
  for (const record of records.toReversed()) {
    // No token is this long, so a huge record is refused without counting it.
    room -= record.length > room * 16 ? Infinity : count(record) + 1
    if (room < -1) break
    kept.unshift(record)
  }
  while (kept.length > 0 && count(kept.join('\n')) > budgetTokens) kept.shift()
  return kept.length > 0 ? kept.join('\n') : clipToTokens(records.at(-1) ?? '', budgetTokens, count, 'end')
}

export function withoutRecords(summary: string, unwanted: readonly string[]): string {
  if (unwanted.length === 0) return summary
  const dropped = new Set(unwanted.map((record) => record.trim()))
  return recordsOf(summary)
    .filter((record) => !dropped.has(record.trim()))
    .join('\n')
}

/** Models judge words better than tokens, and tend to overshoot. */
export function wordsIn(budgetTokens: number): number {
  return Math.max(20, Math.floor(budgetTokens * 0.55))
}
