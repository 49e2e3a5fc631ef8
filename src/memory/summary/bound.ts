import type { Provenance } from '../../history/records.ts'
import { clipToTokens, type TokenCounter } from '../../text/counter.ts'
import { worksText } from '../record-text.ts'
import { isCompressionOf } from './judge-reply.ts'
import { splitReasoning } from './reasoning.ts'
import { newestThatFit, recordsOf, withoutRecords } from './records.ts'
import { sectionsOf, summaryOf } from './sections.ts'

/** The user's own records may take this much of the budget. Beyond it they are only input to the next summary. */
const USER_SHARE = 2 / 3
const WORKS_SHARE = 0.15
/** When the rest is over budget, the state of the work keeps this much of its room. */
const STATE_SHARE = 0.5

export interface Bounded {
  summary: string
  userRecords: string[]
  /** The lines of the list of works that fit. */
  works?: string[]
  bound: Provenance['bound']
}

export interface BoundInput {
  written: string
  userRecords: readonly string[]
  /** One line for each folded work or changed file, oldest first. */
  works?: readonly string[]
  budgetTokens: number
  count: TokenCounter
  /** Resolves to the reply as it came, or to nothing if the call fails. */
  compress?: (records: string, budgetTokens: number) => Promise<string | undefined>
  /** The reply to `compress` is not checked. */
  trusted?: boolean
}

/** Shares out the budget: the user's records, then the newest works, and `room` for what a writer writes. */
export function shareBudget(input: Pick<BoundInput, 'userRecords' | 'works' | 'budgetTokens' | 'count'>): {
  userRecords: string[]
  works: string[]
  room: number
} {
  const { budgetTokens, count } = input
  const own = newestThatFit(input.userRecords.join('\n'), Math.floor(budgetTokens * USER_SHARE), count)
  const room = own ? budgetTokens - count(own) - 2 : budgetTokens
  const works: string[] = []
  let left = budgetTokens * WORKS_SHARE - count(worksText(['']))
  for (const line of input.works?.toReversed() ?? []) {
    if ((left -= count(line) + 1) < 0) break
    works.unshift(line)
  }
  return { userRecords: recordsOf(own), works, room: room - count(worksText(works)) }
}

/** Brings a summary within budget: unchanged, compressed once, or cut to its state and newest records (B1, B2). */
export async function boundSummary(input: BoundInput): Promise<Bounded> {
  const { budgetTokens, count } = input
  const { userRecords, works, room } = shareBudget(input)
  const written = withoutRecords(input.written, userRecords)
  const tokens = count(written)
  const { body, outcome } =
    tokens > room ? await shorten(written, room, input) : { body: written, outcome: 'within' as const }
  const summary = [...userRecords, body].filter(Boolean).join('\n')
  const before = tokens + budgetTokens - room
  const after = count(summary) + count(worksText(works))
  return { summary, userRecords, works, bound: { outcome, before, after, budget: budgetTokens } }
}

async function shorten(
  written: string,
  room: number,
  { count, compress, trusted }: BoundInput,
): Promise<{ body: string; outcome: 'compressed' | 'truncated' }> {
  const sections = sectionsOf(written)
  const heading = count(summaryOf({ records: '.', state: '.' }))
  const stateRoom = Math.max(room * STATE_SHARE, room - count(sections.records)) - heading
  const state = clipToTokens(sections.state, Math.floor(stateRoom), count, 'start')
  const left = state ? room - heading - count(state) : room
  if (count(sections.records) > left) {
    const reply = await compress?.(sections.records, left)
    const { records } = sectionsOf(splitReasoning(reply ?? '').answer.trim())
    if (
      records &&
      count(records) <= left &&
      (trusted || isCompressionOf(records, sections.records, left / count(sections.records)))
    ) {
      return { body: summaryOf({ records, state }), outcome: 'compressed' }
    }
  }
  return {
    body: summaryOf({ records: newestThatFit(sections.records, left, count), state }),
    outcome: 'truncated',
  }
}
