import { createContext } from 'react'

/** The place in a message that a search leads to: its match number `nth`, from 0. */
export interface Sought {
  seq: number
  pattern: RegExp
  nth: number
}

/** Lets whatever hides text, behind "Show more" or a closed row, show the place that is sought. */
export const SoughtContext = createContext<Sought | undefined>(undefined)

/** Matches any of `words`, in any letter case. */
export function patternOf(words: string[]): RegExp {
  return new RegExp(words.map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')).join('|'), 'giu')
}

/** Where the sought match ends in `text`. 0 if it has none. */
export function endOfSought(text: string, sought: Sought | undefined): number {
  const match =
    sought &&
    text
      .matchAll(sought.pattern)
      .take(sought.nth + 1)
      .toArray()
      .at(-1)
  return match ? match.index + match[0].length : 0
}
