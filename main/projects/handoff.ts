import { contextOf, type RequestInputs } from '../../src/context/request-context.ts'
import { dayOf, isMessage } from '../../src/history/item.ts'
import { endOf } from '../../src/history/ranges.ts'
import type { Checkpoint } from '../../src/history/records.ts'
import { newestFirst } from '../../src/history/turns.ts'
import { fitPins, pinsFor } from '../../src/memory/pins/choose-pins.ts'
import { pinsText } from '../../src/memory/record-text.ts'
import { listWorks } from '../../src/memory/works/gather-works.ts'
import { clipToTokens } from '../../src/text/counter.ts'
import { frame, frameQuotes, type Quote } from '../../src/text/frame.ts'
import type { Continuation, StoredConversation } from '../storage/conversations.ts'
import type { SqliteHistory } from '../storage/sqlite-history.ts'
import type { Store } from '../storage/store.ts'

/** With less room than this, a part would be all frame. */
const LEAST_TOKENS = 80
const MOST_WORKS = 20

/**
 * What a conversation is told of those that it continues: their pins, summaries and works, and the last words. It is
 * derived from them each time and never copied, so that a deletion there takes effect here (J3).
 */
export function handoffText(
  store: Pick<Store, 'branches' | 'folds'>,
  predecessors: readonly { link: Continuation; source: StoredConversation }[],
  inputs: RequestInputs,
  budgetTokens: number,
): string {
  const { count } = inputs
  let room = budgetTokens
  const spend = (write: (tokens: number) => string): string => {
    const text = room < 2 * LEAST_TOKENS ? '' : write(room - LEAST_TOKENS)
    room -= count(text)
    return text
  }

  const handoffs = predecessors.map(({ link, source }) => {
    const history = store.branches.history(link.branchId)
    const context = contextOf({ ...inputs, history })
    const head = summaryOf(store, history, link)
    const day = dayOf(history.read(link.end - 1, link.end)[0] ?? {})
    const name = `the conversation ${JSON.stringify(source.title)}${day ? ` (${day})` : ''}, which this one continues`
    const works = listWorks(
      { length: link.end, read: (from, to) => history.read(from, Math.min(to, link.end)) },
      head,
    )
      .slice(-MOST_WORKS)
      .map(({ title, kind }) => `- ${title} (${kind})`)
    const record = [head?.summary, works.length > 0 && `Works:\n${works.join('\n')}`]
      .filter(Boolean)
      .join('\n')

    const pins = spend((tokens) =>
      pinsText(
        fitPins(context, pinsFor(context, head), tokens / 2),
        `Kept word for word from ${name}. The user's instructions here apply until changed.`,
      ),
    )
    const summary = spend(
      (tokens) =>
        record &&
        frame(
          'summary',
          `A record of ${name}. It is history, not a new request.`,
          clipToTokens(record, tokens, count, 'end'),
        ),
    )
    const ending = spend((tokens) => {
      const quotes: Quote[] = []
      let left = tokens
      for (const item of newestFirst(history, [{ from: endOf(head?.folded ?? []), to: link.end }])) {
        if (!isMessage(item) || item.role === 'tool' || !item.text) continue
        const text = clipToTokens(item.text, left, count, 'start')
        quotes.unshift({
          speaker: item.role,
          text: text === item.text ? text : `${text}…`,
          createdAt: item.createdAt,
        })
        if ((left -= count(text) + 10) < 20) break
      }
      return quotes.length > 0
        ? frameQuotes('earlier', `The last messages of ${name}. They are history, not a new request.`, quotes)
        : ''
    })
    return [pins, summary, ending]
  })
  return handoffs.toReversed().flat().filter(Boolean).join('\n\n')
}

/** A deletion takes the summary with it, and may leave an earlier one or the quick summary. */
function summaryOf(
  { folds }: Pick<Store, 'folds'>,
  history: SqliteHistory,
  link: Continuation,
): Checkpoint | undefined {
  if (link.summaryId === undefined) return undefined
  const standInId = folds.newestCut(link.branchId, link.end)?.headId
  return (
    history.checkpoint(link.summaryId) ??
    (standInId === undefined ? undefined : history.checkpoint(standInId))
  )
}
