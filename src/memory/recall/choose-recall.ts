import type { History } from '../../history/history.ts'
import { dayOf, isMessage, type Item } from '../../history/item.ts'
import { endOf, type Range } from '../../history/ranges.ts'
import type { Passage } from '../../history/passage.ts'
import type { TokenCounter } from '../../text/counter.ts'
import { candidatesFor, type Candidate } from './candidates.ts'
import { narrow } from './narrow.ts'
import { passagesOf, type Passages } from '../../history/search/passages.ts'
import { queriesOf, type Query } from './query.ts'
import { renderRecall } from './render-recall.ts'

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
/** One of the first few passages is cut down to fit, rather than passed over. */
const LEADERS = 3
/** A leading message that is asked about comes back whole, if it takes at most this share of the room. */
const MOST_FOR_WHOLE = 0.6
/** After this many passages that did not fit, the room left is not worth more reading. */
const MOST_MISSES = 12

/** The passages that bear on a question, best first. Rendered, they fit the budget. */
export function chooseRecall(input: RecallInput): Passage[] {
  const { scope, budgetTokens, count } = input
  if (scope.length === 0 || budgetTokens < FRAME_TOKENS + SMALLEST_USEFUL) return []
  // An item with a large attachment is costly to read, and many passages may come from it.
  const history = { read: once((seq: number) => input.history.read(seq, seq + 1)) }
  const queries = queriesOf(input.question, input.previousTurn)
  const candidates = candidatesFor(
    input.history.index,
    scope,
    queries,
    justAttached(input, history.read, queries),
  )

  const chosen = fill(candidates, history.read, queries, input)
  for (;;) {
    const passages = chosen.map(({ passage }) => passage)
    let excess = count(renderRecall(history, passages)) - budgetTokens
    if (excess <= 0 || chosen.length === 0) return passages
    while (excess > 0) excess -= chosen.pop()?.tokens ?? excess
  }
}

type Reader = (seq: number) => Item[]

function once<Key, Value>(compute: (key: Key) => Value): (key: Key) => Value {
  const known = new Map<Key, Value>()
  return (key) => known.get(key) ?? known.set(key, compute(key)).get(key)!
}

/** The message whose file a question is about without saying so: this one, or the last for a follow-up. */
function justAttached(input: RecallInput, read: Reader, queries: readonly Query[]): Item | undefined {
  const { attachmentsOnly, previousTurn, scope } = input
  const [last] = attachmentsOnly?.size ? read(endOf(scope) - 1) : []
  if (!last || !attachmentsOnly?.has(last.id)) return undefined
  const isNewest = last.seq > (previousTurn.at(-1)?.seq ?? -1)
  const isFollowed =
    queries.some((query) => query.isFollowUp) && previousTurn.some(({ id }) => id === last.id)
  return isNewest || isFollowed ? last : undefined
}

interface Choice {
  passage: Passage
  /** An estimate of what it adds to the rendered text. */
  tokens: number
}

function fill(
  candidates: readonly Candidate[],
  read: Reader,
  queries: readonly Query[],
  input: RecallInput,
): Choice[] {
  const cut = once<Item, Passages>(passagesOf)
  const asksAssistant = queries.some((query) => query.asksAssistant)
  const chosen: Choice[] = []
  const days = new Set<string | undefined>([undefined])
  let room = input.budgetTokens - FRAME_TOKENS
  let misses = 0
  let whole: Item | undefined
  for (const { seq, part } of candidates) {
    if (room < SMALLEST_USEFUL || misses >= MOST_MISSES) break
    const [item] = read(seq)
    if (!item || !isMessage(item) || item === whole) continue
    const { at, body, count, firstAttached, tokensPerCharacter } = cut(item)
    const isHeld = input.attachmentsOnly?.has(item.id) ? part < firstAttached : input.heldItemIds.has(item.id)
    if (isHeld || part >= count) continue

    const marks = (count > 1 ? EXCERPT_TOKENS : 0) + (days.has(dayOf(item)) ? 0 : DATE_TOKENS)
    const tokensOf = ({ from, to }: Range): number => marks + Math.ceil((to - from) * tokensPerCharacter)
    let range = at(part)
    const isLeader = misses === 0 && chosen.length < LEADERS
    const isAskedAbout =
      item.role === 'user' ? firstAttached === count : item.role === 'assistant' && asksAssistant
    if (isLeader && !whole && count > 1 && isAskedAbout && item.tokens <= MOST_FOR_WHOLE * room) {
      whole = item
      range = { from: 0, to: body.length }
    } else if (isLeader && tokensOf(range) > room) {
      range = narrow(body, range, queries, (0.8 * (room - marks)) / tokensPerCharacter) ?? range
    }
    const tokens = tokensOf(range)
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
