import type { FindResult } from '../../src/protocol/search.ts'
import { defineJob, type Job } from '../storage/job.ts'

const MOST_MATCHES = 1000
const ITEMS_PER_READ = 500

/** Finds a literal text in the branch on show. The index knows only whole words, so this reads the messages. */
export const findJob = defineJob(
  'find',
  async ({ store }: Job, input: { conversationId: string; query: string }): Promise<FindResult> => {
    const { branchId, side } = store.conversations.get(input.conversationId)
    const history = store.branches.history(branchId)
    const wanted = input.query.toLowerCase()
    const first = side?.inherited ?? 0
    const matches: FindResult['matches'] = []
    for (let to = history.length; wanted && to > first; to -= ITEMS_PER_READ) {
      for (const { seq, text } of history.read(Math.max(first, to - ITEMS_PER_READ), to, true).toReversed()) {
        const count = text.toLowerCase().split(wanted).length - 1
        if (count === 0) continue
        if (matches.length === MOST_MATCHES) return { matches: matches.toReversed(), more: true }
        matches.push({ seq, count })
      }
    }
    return { matches: matches.toReversed() }
  },
  { readOnly: true },
)
