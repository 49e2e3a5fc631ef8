import { isUnspaced, pairsOf } from '../../text/terms.ts'

const MOST_QUESTION_WORDS = 48
/** A word that is in this share of the lines, or this many, does not point to any of them. */
const COMMON = { share: 0.2, lines: 1500 }

interface Sought {
  stem: string
  /** Whether the word may go on after its stem. A number or a short word may not. */
  mayGoOn: boolean
  lines: number[]
}

/** The lines that share the rarest words or numbers with the question, best first. `bounds` are where lines start. */
export function namedLines(text: string, bounds: readonly number[], question: string): number[] {
  const lineCount = bounds.length - 1
  const most = Math.min(COMMON.lines, Math.max(1, COMMON.share * lineCount))
  const sought = new Map(wordsIn(question).map((word) => [word.stem.toUpperCase(), word]))

  // The text may be megabytes, so it is searched once for all the words, and a word is dropped once it is common.
  let pattern = patternOf(sought.values())
  for (let line = 0, match; sought.size > 0 && (match = pattern.exec(text));) {
    while (bounds[line + 1]! <= match.index) line++
    const key = match[0].replace('_', '').toUpperCase()
    const { lines } = sought.get(key)!
    if (lines.at(-1) !== line && lines.push(line) > most) {
      sought.delete(key)
      pattern = patternOf(sought.values())
    }
    // Pairs of characters overlap.
    pattern.lastIndex = match.index + 1
  }

  const scores = new Map<number, number>()
  for (const { lines } of sought.values())
    for (const line of lines) scores.set(line, (scores.get(line) ?? 0) + Math.log(lineCount / lines.length))
  return [...scores].toSorted((a, b) => b[1] - a[1]).map(([line]) => line)
}

function wordsIn(question: string): Sought[] {
  const words = (question.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []).flatMap((word) =>
    isUnspaced(word) ? pairsOf(word) : word,
  )
  return [...new Set(words)].slice(-MOST_QUESTION_WORDS).map((word) => {
    const mayGoOn = isUnspaced(word) || (word.length > 3 && !/\d/.test(word))
    return { stem: mayGoOn ? word.slice(0, Math.max(5, word.length - 2)) : word, mayGoOn, lines: [] }
  })
}

/** A stem must start a word, as far as `\b` can tell. A look-behind would do for more scripts, at twice the time. */
function patternOf(words: Iterable<Sought>): RegExp {
  const sources = [...words]
    .toSorted((a, b) => b.stem.length - a.stem.length)
    .map(({ stem, mayGoOn }) => (mayGoOn ? stem : `${stem}(?![a-z0-9])`))
  const { ascii, other = [] } = Object.groupBy(sources, (source) => (/^\w/.test(source) ? 'ascii' : 'other'))
  return new RegExp([...(ascii ? [`(?:\\b|_)(?:${ascii.join('|')})`] : []), ...other].join('|'), 'gi')
}
