import type { History } from '../history/history.ts'
import { dayOf, isMessage, type Item } from '../history/item.ts'
import { endOf, type Range } from '../history/ranges.ts'
import type { Passage } from '../history/records.ts'
import type { TokenCounter } from '../tokens/counter.ts'
import { passagesOf } from './passages.ts'
import { queryOf } from './query.ts'
import { rank, type Candidate } from './rank.ts'
import { renderRecall } from './render-recall.ts'
import { withOverview } from './overview.ts'

export interface RecallInput {
  history: Pick<History, 'length' | 'read' | 'index'>
  /** Where passages may come from. */
  scope: readonly Range[]
  /** Items that the request already holds whole. */
  heldItemIds: ReadonlySet<string>
  /** User messages whose typed text is in the request, and whose attachments are not. */
  attachmentsOnly?: ReadonlySet<string>
  question: string
  previousTurn: readonly Item[]
  budgetTokens: number
  count: TokenCounter
}

/** Estimates, to fill the budget without rendering at every step. The result is counted for real. */
const FRAME_TOKENS = 28
const DATE_TOKENS = 10
const EXCERPT_TOKENS = 6
const SMALLEST_USEFUL = 12
/** After this many passages that did not fit, the room left is not worth more reading. */
const MOST_MISSES = 12

/** The passages that bear on a question, best first. Rendered, they fit the budget. */
export function chooseRecall(input: RecallInput): Passage[] {
  const { scope, budgetTokens, count, previousTurn } = input
  if (scope.length === 0 || budgetTokens < FRAME_TOKENS + SMALLEST_USEFUL) return []
  const history = readingOnce(input.history)
  const query = queryOf(input.question, previousTurn)
  let candidates = rank(input.history.index, scope, query)

  const [last] = input.attachmentsOnly?.size ? history.read(endOf(scope) - 1) : []
  if (last && input.attachmentsOnly?.has(last.id)) {
    const isNewest = last.seq > (previousTurn.at(-1)?.seq ?? -1)
    const isMeant = isNewest || (query.isFollowUp && previousTurn.some((item) => item.id === last.id))
    if (isMeant) candidates = withOverview(candidates, last)
  }

  const chosen = fill(candidates, history, input)
  for (;;) {
    const passages = chosen.map(({ passage }) => passage)
    let excess = count(renderRecall(history, passages)) - budgetTokens
    if (excess <= 0 || chosen.length === 0) return passages
    while (excess > 0) excess -= chosen.pop()?.tokens ?? excess
  }
}

interface Reader {
  read(seq: number): Item[]
}

/** An item with a large attachment is costly to read, and many passages may come from it. */
function readingOnce(history: Pick<History, 'read'>): Reader {
  const known = new Map<number, Item[]>()
  return {
    read(seq) {
      const items = known.get(seq) ?? history.read(seq, seq + 1)
      known.set(seq, items)
      return items
    },
  }
}

interface Choice {
  passage: Passage
  /** An estimate of what it adds to the rendered text. */
  tokens: number
}

function fill(candidates: readonly Candidate[], history: Reader, input: RecallInput): Choice[] {
  const chosen: Choice[] = []
  const days = new Set<string | undefined>([undefined])
  let room = input.budgetTokens - FRAME_TOKENS
  let misses = 0
  for (const { seq, part } of candidates) {
    if (room < SMALLEST_USEFUL || misses >= MOST_MISSES) break
    const [item] = history.read(seq)
    if (!item || !isMessage(item)) continue
    const passages = passagesOf(item)
    const isHeld = input.attachmentsOnly?.has(item.id)
      ? part < passages.firstAttached
      : input.heldItemIds.has(item.id)
    if (isHeld || part >= passages.count) continue

    const range = passages.at(part)
    const words = Math.ceil((range.to - range.from) * passages.tokensPerCharacter)
    const tokens =
      words + (passages.count > 1 ? EXCERPT_TOKENS : 0) + (days.has(dayOf(item)) ? 0 : DATE_TOKENS)
    if (tokens > room) {
      misses++
      continue
    }
    room -= tokens
    days.add(dayOf(item))
    chosen.push({ passage: { itemId: item.id, seq, ...range }, tokens })
  }
  return chosen
}
