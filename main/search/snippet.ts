import { bodyOf, type Item } from '../../src/history/item.ts'
import { isUnspaced, stemOf } from '../../src/text/terms.ts'
import { searchWords, SHORTEST_PREFIX } from './expression.ts'

const LENGTH = 160
const LEAD = 40
const PLACES_TRIED = 50

/** One line of an item, and the words in it that the query found. */
export function excerptOf(item: Item, query: string): { snippet: string; marks: string[] } {
  const body = bodyOf(item)
  const patterns = searchWords(query).map(patternOf)
  const marks = patterns.flatMap((pattern) =>
    Array.from(body.matchAll(pattern).take(PLACES_TRIED), ([word]) => word),
  )
  return { snippet: snippetOf(body, patterns), marks: [...new Set(marks)] }
}

/** The line around the place where most of the words stand together. */
function snippetOf(body: string, patterns: readonly RegExp[]): string {
  let best = { from: 0, words: 0 }
  for (const pattern of patterns) {
    for (const { index } of body.matchAll(pattern).take(PLACES_TRIED)) {
      const from = Math.max(0, index - LEAD)
      const shown = body.slice(from, from + LENGTH)
      const words = patterns.filter((other) => shown.search(other) >= 0).length
      if (words > best.words) best = { from, words }
      if (words === patterns.length) return lineAt(body, from)
    }
  }
  return lineAt(body, best.from)
}

/** Finds a word as it was written, with its accents and ending. */
function patternOf(word: string): RegExp {
  const stem = stemOf(word)
  const root = word.startsWith(stem) ? stem : stem.slice(0, -1)
  const letters = Array.from(root, (letter) => `[${letter}${ACCENTED.get(letter)?.join('') ?? ''}]\\p{M}?`)
  const start = /^[a-z]/.test(root) ? '(?<![a-z])' : ''
  const letter = '[\\p{sc=Latin}\\p{sc=Cyrillic}\\p{M}]'
  // "a" does not find "and".
  const ending = isUnspaced(word) ? '' : word.length < SHORTEST_PREFIX ? `(?!${letter})` : `${letter}{0,12}`
  return new RegExp(start + letters.join('') + ending, 'giu')
}

/** The accented Latin, Greek and Cyrillic letters, by the letter under the accent. */
const ACCENTED = Map.groupBy(
  Array.from({ length: 0x1f00 - 0xc0 }, (_, at) => String.fromCharCode(0xc0 + at)).filter((letter) =>
    /^\p{L}[\u0300-\u036f]/u.test(letter.normalize('NFD')),
  ),
  (letter) => letter.normalize('NFD').charAt(0),
)

function lineAt(body: string, from: number): string {
  let line = body.slice(from, from + LENGTH)
  if (from > 0) line = `…${line.replace(/^\S{0,15}\s|^\p{Cs}/u, '')}`
  if (from + LENGTH < body.length) line = `${line.replace(/\s\S{0,15}$|\p{Cs}$/u, '')}…`
  return line.replace(/\s+/g, ' ').trim()
}
