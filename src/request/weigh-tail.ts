import {
  cardsById,
  type CutState,
  type RequestContext,
  tokensIn,
  unfolded,
} from '../context/request-context.ts'
import type { Item, UserItem } from '../history/item.ts'
import { clip, endOf, sizeOf } from '../history/ranges.ts'
import { layOut, toMessageList } from './layout.ts'
import type { RequestImage } from './request.ts'

export interface TailWeight {
  tokens: number
  /** Of tool results that are still whole. */
  resultTokens: number
  images: RequestImage[]
}

/** The weight of the tail up to and including a user message, which later items cannot change. */
interface Settled extends TailWeight {
  cacheKey: string
  opening: UserItem
}

/** What a turn adds is quicker to read than to ask the size of. */
const FEW_ITEMS = 4
const NOTHING: TailWeight = { tokens: 0, resultTokens: 0, images: [] }

/** The tail as it would be sent. Finished turns are weighed once, so this does not grow with the tail. */
export function weighTail(context: RequestContext, state: CutState): TailWeight {
  const { history, start, inherited } = context
  const { key, reasoningReplay } = context.modelLimits.profile
  const cacheKey = [
    state.head?.id,
    Boolean(context.carried) || state.pins.some((pin) => !pin.suspended),
    history.revision,
    start,
    inherited,
    key,
    reasoningReplay,
  ].join()
  // A cut's cards are one array for as long as it is in force.
  const owner = state.cards.length > 0 ? state.cards : history
  const owners = context.memo.get(history, 'settled tails', () => new WeakMap<object, Settled>())
  let settled = owners.get(owner)?.cacheKey === cacheKey ? owners.get(owner) : undefined

  const from = (settled?.opening.seq ?? -1) + 1
  const rest = clip(unfolded(context, state.head), from, Infinity)
  const read = (): Item[] => rest.flatMap((range) => history.read(range.from, range.to))
  const few = sizeOf(rest) <= FEW_ITEMS ? read() : undefined
  const saved = state.cards.reduce((sum, card) => sum + (card.seq >= from ? card.saved : 0), 0)
  const added = few?.reduce((sum, item) => sum + item.tokens, 0) ?? tokensIn(history, rest)
  const stored = (settled?.tokens ?? 0) + added - saved
  // A history far over the window is not read just to learn by how much.
  if (stored > 2 * context.budget.usable) return { ...NOTHING, tokens: stored }

  const items = few ?? read()
  const opening = items.findLast((item) => item.role === 'user')
  if (opening?.text.trim() && opening.seq >= endOf(state.head?.folded ?? [])) {
    const finished = items.splice(0, items.indexOf(opening) + 1)
    settled = { ...weighAfter(context, state, settled, finished), cacheKey, opening }
    owners.set(owner, settled)
  }
  return weighAfter(context, state, settled, items)
}

function weighAfter(
  context: RequestContext,
  state: CutState,
  settled: Settled | undefined,
  items: Item[],
): TailWeight {
  const base = settled ?? NOTHING
  if (items.length === 0) return base
  const list = toMessageList(context, layOut(context, state, items, { after: settled?.opening }))
  const cards = cardsById(state.cards)
  const results = items.filter((item) => item.role === 'tool' && !cards.has(item.id))
  return {
    tokens: base.tokens + list.tokens,
    resultTokens: results.reduce((sum, item) => sum + item.tokens, base.resultTokens),
    images: [
      ...base.images,
      ...list.messages.flatMap((message) => (message.role === 'user' ? message.images : [])),
    ],
  }
}
