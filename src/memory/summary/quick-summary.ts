import { isMessage, type Item, type Message } from '../../history/item.ts'
import type { Pin } from '../../history/pin.ts'
import { subjectTerms } from '../../history/search/vocabulary.ts'
import { clipToTokens, type TokenCounter } from '../../text/counter.ts'
import { termsOf } from '../../text/terms.ts'
import { excerptsOf, excerptsOfSummary, oneLine, type Excerpt } from './quick-excerpts.ts'
import { createSelection } from './quick-selection.ts'
import { withStateAsRecords } from './sections.ts'

export interface QuickSummaryOptions {
  /** The summary that this one continues, or ''. */
  previous: string
  focus?: string
  budgetTokens: number
  count: TokenCounter
}

/** The part of the budget that the previous summary can claim against new items. */
const PREVIOUS_SHARE = 0.6
/** The newest item counts this much more than a very old one, and the one `RECENT_ITEMS` before it half as much more. */
const RECENT_BONUS = 1
const RECENT_ITEMS = 30
const FOCUS_BONUS = 4
const WITHDRAWAL_BONUS = 10
/** The first message says what the conversation is for. */
const OPENING_BONUS = 3
/** A very long fold is read whole at both ends. In between only the user is heard, and ever less of them. */
const HEARD = { first: 2000, last: 300 }

/** A summary made of the conversation's own sentences, with no model. Feed it items oldest first. */
export function createQuickSummary(options: QuickSummaryOptions): {
  add(items: readonly Item[]): void
  /** `instructions` are those of the new checkpoint. */
  text(instructions?: readonly Pin[]): string
} {
  const { previous, budgetTokens, count } = options
  const focused = focusOn(options.focus ?? '')
  const earlier = excerptsOfSummary(withStateAsRecords(previous)).map(focused)
  const poolSize = Math.min(1000, 200 + Math.ceil(budgetTokens / 4))
  let position = (earlier.at(-1)?.line.position ?? 0) + 1
  let pool: Excerpt[] = []
  let added = 0
  let usersPassed = 0
  let hasOpened = previous !== ''
  const waiting: { item: Message; at: number }[] = []

  const worthNow = ({ worth, line }: Excerpt): number =>
    worth * (1 + RECENT_BONUS / (1 + (position - line.position) / RECENT_ITEMS))

  /** Keeps the best, and of those that are the same words, the newest. */
  function prune(): void {
    const distinct = new Map(pool.map((excerpt) => [excerpt.text, excerpt]))
    const density = (excerpt: Excerpt): number => worthNow(excerpt) / Math.sqrt(200 + excerpt.text.length)
    const best = new Set(
      [...distinct.values()].toSorted((a, b) => density(b) - density(a)).slice(0, poolSize),
    )
    pool = pool.filter((excerpt) => best.has(excerpt))
  }

  function read(item: Message, at: number): void {
    const isOpening = !hasOpened && item.role === 'user'
    hasOpened ||= isOpening
    for (const excerpt of excerptsOf(item, at)) {
      pool.push(focused(isOpening ? { ...excerpt, worth: excerpt.worth * OPENING_BONUS } : excerpt))
    }
    if (pool.length >= 2 * poolSize) prune()
  }

  return {
    add(items) {
      for (const item of items.filter(isMessage)) {
        if (++added <= HEARD.first) read(item, position)
        else waiting.push({ item, at: position })
        const passed = waiting.length > HEARD.last ? waiting.shift() : undefined
        if (passed?.item.role === 'user' && ++usersPassed % Math.ceil(usersPassed / HEARD.first) === 0) {
          read(passed.item, passed.at)
        }
        position++
      }
    },

    text(instructions = []) {
      for (const { item, at } of waiting.splice(0)) read(item, at)
      prune()
      const weighed = (excerpt: Excerpt): Excerpt => ({
        ...excerpt,
        worth: worthNow(excerpt) * besidePins(excerpt, instructions),
      })
      const [old, fresh] = [earlier.map(weighed), pool.map(weighed)]
      const selection = createSelection([...old, ...fresh], count)
      selection.take(fresh, budgetTokens - Math.min(count(previous), budgetTokens * PREVIOUS_SHARE))
      selection.take(old, budgetTokens)
      selection.take(fresh, budgetTokens)

      const { chosen } = selection
      while (chosen.length > 0 && count(render(chosen)) > budgetTokens) {
        chosen.length -= Math.ceil(chosen.length / 50)
      }
      if (chosen.length > 0) return render(chosen)
      const [best] = [...fresh, ...old].filter(({ worth }) => worth > 0).toSorted((a, b) => b.worth - a.worth)
      // The budget is too small for any whole sentence.
      const record = best ? render([best]) : added === 0 ? '' : '- Nothing to record.'
      return clipToTokens(record, budgetTokens, count, 'start')
    },
  }
}

/** A copy of an instruction would outlive its withdrawal, and other words may repeat one that was withdrawn (P3). */
function besidePins({ text }: Excerpt, instructions: readonly Pin[]): number {
  const holds = (words: { text: string }): boolean => text.includes(oneLine(words.text))
  if (instructions.some((pin) => pin.source === 'automatic' && holds(pin))) return 0
  return instructions.some((pin) => pin.revoked && pin.later?.some(holds)) ? WITHDRAWAL_BONUS : 1
}

function focusOn(focus: string): (excerpt: Excerpt) => Excerpt {
  const wanted = subjectTerms(focus.replace(/\b(?:focus|keep)\b/gi, ''))
  if (wanted.length === 0) return (excerpt) => excerpt
  return (excerpt) => {
    const terms = termsOf(excerpt.text)
    const hits = wanted.filter((term) => terms.has(term)).length
    return hits > 0 && excerpt.worth > 0
      ? { ...excerpt, worth: (excerpt.worth + 1) * FOCUS_BONUS * Math.sqrt(hits) }
      : excerpt
  }
}

function render(excerpts: readonly Excerpt[]): string {
  const inOrder = excerpts.toSorted((a, b) => a.line.position - b.line.position || a.order - b.order)
  const records = [...Map.groupBy(inOrder, (excerpt) => excerpt.line)].map(([line, own]) => {
    const pieces = own.map(({ text, order }, at) => {
      const before = own[at - 1]
      if (!before) return text
      return `${before.order === order - 1 && /[.!?:。！？]$/.test(before.text) ? ' ' : ' … '}${text}`
    })
    return line.opening + pieces.join('')
  })
  return records.join('\n')
}
