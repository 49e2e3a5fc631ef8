import { newestFirst } from '../../src/history/turns.ts'
import type { CommandInput } from '../../src/protocol/commands.ts'
import type { FindResult } from '../../src/protocol/search.ts'
import type { JobDefinition } from '../storage/job.ts'
import type { Store } from '../storage/store.ts'

const MOST_MATCHES = 1000
/** Reading this many tokens takes less time than starting the worker. */
const LONGEST_READ_HERE = 1_000_000

/** Finds a literal text in the branch on show. The index knows only whole words, so this reads the messages. */
export async function findText(store: Store, input: CommandInput<'find'>): Promise<FindResult> {
  const history = store.branches.history(store.conversations.get(input.conversationId).branchId)
  if (history.tokens(0, history.length) <= LONGEST_READ_HERE) return find(store, input)
  return store.worker.run(findJob, input)
}

export const findJob: JobDefinition<CommandInput<'find'>, FindResult> = {
  name: 'find',
  readOnly: true,
  run: async ({ store }, input) => find(store, input),
}

function find(store: Store, { conversationId, query }: CommandInput<'find'>): FindResult {
  const { branchId, side } = store.conversations.get(conversationId)
  const history = store.branches.history(branchId)
  const wanted = query.toLowerCase()
  const uncached = { read: (from: number, to: number) => history.read(from, to, true) }
  const matches: FindResult['matches'] = []
  for (const { seq, text } of newestFirst(uncached, [
    { from: side?.inherited ?? 0, to: wanted ? history.length : 0 },
  ])) {
    const count = text.toLowerCase().split(wanted).length - 1
    if (count === 0) continue
    if (matches.length === MOST_MATCHES) return { matches: matches.toReversed(), more: true }
    matches.push({ seq, count })
  }
  return { matches: matches.toReversed() }
}
