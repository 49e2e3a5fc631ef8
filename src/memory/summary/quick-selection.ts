import type { TokenCounter } from '../../text/counter.ts'
import { termsOf } from '../../text/terms.ts'
import type { Excerpt, Line } from './quick-excerpts.ts'

/** What is left of an excerpt's worth when everything in it has been said. */
const REPEATED = 0.1
/** Added to every size, so that fragments do not win by being short. */
const SIZE_FLOOR = 15

interface Selection {
  /** In the order taken, so best first within each `take`. */
  readonly chosen: Excerpt[]
  /** Adds the excerpts that say the most that is new for their size, until `limit` tokens are used in all. */
  take(excerpts: readonly Excerpt[], limit: number): void
}

/** `all` is everything that may be offered: a word that is rare in it says more. */
export function createSelection(all: readonly Excerpt[], count: TokenCounter): Selection {
  const terms = new Map(all.map((excerpt) => [excerpt, [...termsOf(excerpt.text)]]))
  const uses = new Map<string, number>()
  for (const term of [...terms.values()].flat()) uses.set(term, (uses.get(term) ?? 0) + 1)

  const chosen: Excerpt[] = []
  const said = new Set<string>()
  const texts = new Set<string>()
  const lines = new Set<Line>()
  let used = 0

  function valueOf(excerpt: Excerpt): number {
    const own = terms.get(excerpt) ?? []
    let news = 1
    for (const term of own) {
      news += Math.log(1 + all.length / (uses.get(term) ?? 1)) * (said.has(term) ? REPEATED : 1)
    }
    return (excerpt.worth * news ** 0.8) / (SIZE_FLOOR + Math.max(own.length, excerpt.text.length / 4))
  }

  function take(excerpts: readonly Excerpt[], limit: number): void {
    // Values only fall as more is said, so the best needs valuing again only when its turn comes. Best last.
    const queue = excerpts
      .map((excerpt) => ({ excerpt, value: valueOf(excerpt) }))
      .toSorted((a, b) => a.value - b.value)
    for (let next = queue.pop(); next && limit - used > 4; next = queue.pop()) {
      const { excerpt } = next
      if (excerpt.worth === 0 || texts.has(excerpt.text)) continue
      const value = valueOf(excerpt)
      if (value < 0.95 * (queue.at(-1)?.value ?? 0)) {
        queue.splice(queue.findLastIndex((other) => other.value <= value) + 1, 0, { excerpt, value })
        continue
      }
      if (excerpt.text.length / 8 > limit - used) continue
      const tokens = count(
        lines.has(excerpt.line) ? ` … ${excerpt.text}` : `${excerpt.line.opening}${excerpt.text}\n`,
      )
      if (used + tokens > limit) continue
      used += tokens
      chosen.push(excerpt)
      texts.add(excerpt.text)
      lines.add(excerpt.line)
      for (const term of terms.get(excerpt) ?? []) said.add(term)
    }
  }

  return { chosen, take }
}
