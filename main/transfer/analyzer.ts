import { setImmediate as nextTurn } from 'node:timers/promises'
import { countMessage } from '../../src/history/count-message.ts'
import { type Item, isMessage, type Message } from '../../src/history/item.ts'
import type { TokenCounter } from '../../src/text/counter.ts'
import { type IndexRow, rowsIfShort } from '../storage/search-index.ts'

/** How much is read before other work may run. */
const AT_ONCE = { characters: 65_536, tokens: 16_384 }

/** How many batches the worker sends before it writes the one before them. */
export const BATCHES_AHEAD = 3

export interface Analysis {
  tokens: number
  rows: IndexRow[] | undefined
}

/**
 * The main thread's half of an import, while the worker parses and writes. It counts tokens, since a host's counter
 * cannot cross into the worker. It also lists index terms, unless it is so many batches behind that the worker
 * would soon wait for it. The worker lists the rest, and both cores stay busy whatever the text.
 */
export function createAnalyzer(counter: Promise<TokenCounter>): (items: Item[]) => Promise<Analysis[]> {
  let received = 0
  // If the counter cannot be loaded, the first batch says so.
  let previous = counter.then(
    (): Analysis[] => [],
    () => [],
  )

  async function analyze(items: Item[], number: number): Promise<Analysis[]> {
    const count = await counter
    const analyses: Analysis[] = []
    let read = 0
    for (const item of items) {
      if (isMessage(item)) item.tokens ||= await countInPieces(item, count)
      analyses.push({
        tokens: item.tokens,
        rows: received - number < BATCHES_AHEAD - 1 ? rowsIfShort(item) : undefined,
      })
      if ((read += item.tokens) >= AT_ONCE.tokens) read = await nextTurn(0)
    }
    return analyses
  }
  return (items) => {
    const number = ++received
    return (previous = previous.then(() => analyze(items, number)))
  }
}

async function countInPieces(message: Message, count: TokenCounter): Promise<number> {
  const texts: string[] = []
  countMessage(message, (text) => texts.push(text))
  const counts = texts.map(() => 0)
  for (const [index, text] of texts.entries()) {
    for (let from = 0; from < text.length; from += AT_ONCE.characters) {
      if (from > 0) await nextTurn()
      counts[index]! += count(text.slice(from, from + AT_ONCE.characters))
    }
  }
  return countMessage(message, () => counts.shift()!)
}
