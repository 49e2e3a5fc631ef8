import { newestFirst } from '../history/turns.ts'
import { cardsById, type Force, type Scene, unfolded } from '../request/scene.ts'
import { cardFor } from './choose-cards.ts'

/** Usual prices of a cached token, and the premium for writing one to the cache again, against an uncached one. */
const CACHE_READ = 0.1
const CACHE_MISS = 1.25 - CACHE_READ
/** Smaller savings are not worth a row in the thread. */
const LEAST_SAVING = 8000

/**
 * Whether to make cards before the threshold. Each request pays to read old results from the cache, and making
 * cards pays once to rewrite the cache from the first of them. It is time when the first has caught up with the second.
 */
export function cardsRepayCacheMiss(scene: Scene, force: Force): boolean {
  const made = cardsById(force.cards)
  let results = 0
  let requestsSince = 0
  let saved = 0
  let paid = 0
  let tokensAfter = 0
  let rewritten = 0
  for (const item of newestFirst(scene.history, unfolded(scene, force.head))) {
    if (item.role === 'tool' && made.has(item.id)) break
    if (item.role === 'assistant' && results >= scene.policy.keepToolResults) requestsSince++
    const card =
      item.role === 'tool' && ++results > scene.policy.keepToolResults ? cardFor(scene, item) : undefined
    tokensAfter += card?.tokens ?? item.tokens
    if (!card) continue
    saved += card.saved
    paid += card.saved * requestsSince * CACHE_READ
    rewritten = tokensAfter
  }
  return saved >= LEAST_SAVING && paid >= rewritten * CACHE_MISS
}
