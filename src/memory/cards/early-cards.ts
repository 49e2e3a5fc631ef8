import { cardsById, type CutState, type RequestContext, unfolded } from '../../context/request-context.ts'
import { newestFirst } from '../../history/turns.ts'
import { cardFor } from './card.ts'

/** Usual prices of a cached token, and the premium for writing one to the cache again, against an uncached one. */
const CACHE_READ = 0.1
const CACHE_MISS = 1.25 - CACHE_READ
/** A cut must pay for itself within this many requests. */
const HORIZON = 60
/** Smaller savings are not worth a row in the thread. */
const LEAST_SAVING = 4000

/**
 * Whether to make cards before the threshold. Each request pays to read old results from the cache, and a cut pays
 * once to rewrite the cache from its first card on. Waiting for a larger batch spares only the rewriting of the
 * newest rounds, so it is time when reading has cost more than that.
 */
export function cardsRepayCacheMiss(context: RequestContext, state: CutState, resultTokens: number): boolean {
  if (resultTokens < LEAST_SAVING) return false
  const { keepToolResults } = context.policy
  const made = cardsById(state.cards)
  let results = 0
  let requestsSince = 0
  let saved = 0
  let paid = 0
  let tokensAfter = 0
  let newestRounds = 0
  let rewritten = 0
  for (const item of newestFirst(context.history, unfolded(context, state.head))) {
    if (item.role === 'tool' && made.has(item.id)) break
    if (item.role === 'assistant' && results >= keepToolResults) requestsSince++
    const card = item.role === 'tool' && ++results > keepToolResults ? cardFor(context, item) : undefined
    tokensAfter += card?.tokens ?? item.tokens
    if (results <= keepToolResults) newestRounds = tokensAfter
    if (!card) continue
    saved += card.saved
    paid += card.saved * requestsSince * CACHE_READ
    rewritten = tokensAfter
  }
  const repaid = saved * CACHE_READ * HORIZON >= rewritten * CACHE_MISS
  return saved >= LEAST_SAVING && repaid && paid >= newestRounds * CACHE_MISS
}
