// A server makes a new `prepareStep` for each turn. Without the last one's history it would count and index it all again.
import { LRUCache } from 'lru-cache'
import type { ArrayHistory } from '../history/array-history.ts'
import type { TokenCounter } from '../text/counter.ts'
import type { PrepareStepState } from './saved-state.ts'

export interface IdleHistory {
  history: ArrayHistory
  /** The host's counter, if its items were counted by one. */
  countTokens: TokenCounter | undefined
}

const idle = new LRUCache<string, IdleHistory>({
  max: 1000,
  maxSize: 10_000_000,
  sizeCalculation: ({ history }) => Math.ceil(history.tokens(0, history.length)) + 1,
  ttl: 30 * 60_000,
  ttlAutopurge: true,
})
const holders = new WeakMap<ArrayHistory, object>()

/** Call it only while nothing is working on the history. */
export function offerHistory(key: string, entry: IdleHistory): void {
  idle.set(key, entry)
}

/** The history that `state` was saved from, if it is idle and has not moved on. It is `holder`'s from now on. */
export function takeHistory(
  state: PrepareStepState,
  countTokens: TokenCounter | undefined,
  holder: object,
): ArrayHistory | undefined {
  const entry = idle.get(state.key)
  if (!entry || entry.countTokens !== countTokens) return undefined
  const { history } = entry
  if (history.cut()?.id !== state.cut?.id || history.prepared()?.id !== state.preparedId) return undefined
  idle.delete(state.key)
  holders.set(history, holder)
  return history
}

/** Takes an offer back, and says whether `holder` was in time. */
export function keepHistory(key: string, history: ArrayHistory, holder: object): boolean {
  if ((holders.get(history) ?? holder) !== holder) return false
  if (idle.peek(key)?.history === history) idle.delete(key)
  return true
}
