import { type Range, union } from '../../history/ranges.ts'
import { isUnspaced, pairsOf } from '../../text/terms.ts'

/** A longer line is taken in pieces, so that minified text can be cut too. */
const LONGEST_LINE = 400
/** Counters, times and ids, which differ between lines that say the same. */
const VARYING = /\b[a-f]{0,8}\d[\da-f]*|\d+/gi
/** How much of a line shows what kind it is. */
const OPENING_LENGTH = 96
/** Comparing the lines of a longer text holds up other work, and pays only if it is a log. */
const LONGEST_COMPARED = 1_000_000
const MOST_QUESTION_WORDS = 48
const WORD = /[\p{L}\p{N}]+/gu
/** The most of the room that each kind of line may take, in the order in which they are taken. */
const SHARE = { start: 0.08, end: 0.08, named: 0.4, unusual: 0.25 }
/** Half of the room that is left after those goes to stretches spread evenly over the text. */
const SAMPLES = { most: 12, leastLength: 600 }
/** A line is unusual when its words are this many times rarer than those of the typical line. */
const UNUSUAL = 1.5
/** A word that is in this share of the lines, or this many, does not point to any of them. */
const COMMON = { share: 0.2, lines: 1500 }
/** What marking one more gap costs, in characters. */
const GAP_LENGTH = 60

/**
 * Returns a function that picks about `length` characters of a text: its start, its end, the lines that the question
 * names the lines unlike the rest (C5), and samples of all else.
 */
export function createExcerpter(text: string, question: string): (length: number) => Range[] {
  const lines = linesOf(text)
  const unusual = text.length <= LONGEST_COMPARED || isLogLike(text, lines) ? unusualLines(text, lines) : []
  const named = namedLines(text, lines, question)
  const forward = lines.map((_, index) => index)
  const backward = forward.toReversed()

  return (length) => {
    const taken = new Set<number>()
    let left = length
    /** The start and the end stop at a line that does not fit, so that they stay in one piece. */
    const take = (wanted: readonly number[], most: number, inOnePiece: boolean): void => {
      let room = Math.min(left, most)
      for (const index of wanted) {
        const line = lines[index]
        if (!line || taken.has(index)) continue
        const cost =
          line.to - line.from + (inOnePiece || taken.has(index - 1) || taken.has(index + 1) ? 0 : GAP_LENGTH)
        if (cost > room && inOnePiece) break
        if (cost > room) continue
        taken.add(index)
        room -= cost
        left -= cost
      }
    }
    const withNeighbours = (hits: number[]): number[] => [
      ...hits,
      ...hits.flatMap((hit) => [hit + 1, hit - 1, hit + 2, hit - 2]),
    ]
    take(forward, SHARE.start * length, true)
    take(backward, SHARE.end * length, true)
    take(withNeighbours(named), SHARE.named * length, false)
    take(withNeighbours(unusual), SHARE.unusual * length, false)
    // A question about the whole, such as a summary, needs to see more than its ends.
    const samples = Math.min(SAMPLES.most, Math.floor(left / 2 / SAMPLES.leastLength))
    const sampleLength = left / 2 / samples
    for (let sample = 1; sample <= samples; sample++) {
      left -= GAP_LENGTH
      take(
        forward.slice(Math.floor((sample * lines.length) / (samples + 1))),
        sampleLength - GAP_LENGTH,
        true,
      )
    }
    take(backward, left / 3, true)
    take(forward, left, true)
    return union(
      Array.from(taken, (index) => lines[index]!),
      [],
    )
  }
}

function linesOf(text: string): Range[] {
  const lines: Range[] = []
  for (let from = 0, lineEnd = 0; from < text.length; from = lines.at(-1)!.to) {
    if (lineEnd <= from) lineEnd = text.indexOf('\n', from) + 1 || text.length
    let to = lineEnd
    if (to - from > LONGEST_LINE) {
      const piece = text.slice(from, from + LONGEST_LINE)
      const afterSpace = piece.lastIndexOf(' ') + 1
      to = from + (afterSpace > LONGEST_LINE / 2 ? afterSpace : piece.replace(/[\uD800-\uDBFF]$/, '').length)
    }
    lines.push({ from, to })
  }
  return lines
}

function openingOf(text: string, { from, to }: Range): string {
  return text.slice(from, Math.min(to, from + OPENING_LENGTH)).replace(VARYING, ' ')
}

/** Whether half of the lines have some word in common near their start, going by a few hundred of them. */
function isLogLike(text: string, lines: readonly Range[]): boolean {
  const sample = lines.filter((_, index) => index % Math.ceil(lines.length / 300) === 0)
  const words = sample.flatMap((line) => [...new Set(openingOf(text, line).match(WORD))])
  return Map.groupBy(words, (word) => word)
    .values()
    .some((uses) => uses.length >= sample.length / 2)
}

/** Rarest first. Of lines that differ only in their numbers, just the first and the last. */
function unusualLines(text: string, lines: readonly Range[]): number[] {
  const kinds = Array.from(
    Map.groupBy(lines.keys(), (index) => openingOf(text, lines[index]!)),
    ([opening, at]) => ({ words: opening.match(WORD) ?? [], at }),
  )
  const linesWith = new Map<string, number>()
  for (const { words, at } of kinds)
    for (const word of words) linesWith.set(word, (linesWith.get(word) ?? 0) + at.length)
  const rarity = (word: string): number => Math.max(0, Math.log(lines.length / linesWith.get(word)!))
  const scored = kinds
    .filter(({ words }) => words.length > 0)
    .map(({ words, at }) => ({
      at,
      score: words.reduce((sum: number, word) => sum + rarity(word), 0) / (words.length + 2),
    }))
    .toSorted((a, b) => b.score - a.score)
  let half = scored.reduce((sum, { at }) => sum + at.length, 0) / 2
  const typical = scored.find(({ at }) => (half -= at.length) <= 0)?.score ?? 0
  return scored.filter(({ score }) => score > UNUSUAL * typical).flatMap(({ at }) => [at[0]!, at.at(-1)!])
}

/** The lines that share the rarest words or numbers with the question, best first. */
function namedLines(text: string, lines: readonly Range[], question: string): number[] {
  const lower = text.toLowerCase()
  const words = new Set(
    (question.toLowerCase().match(WORD) ?? []).flatMap((word) => (isUnspaced(word) ? pairsOf(word) : word)),
  )
  const scores = new Map<number, number>()
  for (const word of [...words].slice(-MOST_QUESTION_WORDS)) {
    const found = linesWithWord(lower, lines, word)
    for (const index of found)
      scores.set(index, (scores.get(index) ?? 0) + Math.log(lines.length / found.length))
  }
  return [...scores].toSorted(([, a], [, b]) => b - a).map(([index]) => index)
}

/** None if the word is common. A word may have another ending, and a number may not. */
function linesWithWord(lower: string, lines: readonly Range[], word: string): number[] {
  const isNumber = /\d/.test(word)
  const stem = isNumber ? word : word.slice(0, Math.max(5, word.length - 2))
  const isInsideWord = (at: number): boolean => !isUnspaced(word) && /[a-z\d]/.test(lower[at] ?? '')
  const most = Math.min(COMMON.lines, Math.max(1, COMMON.share * lines.length))
  const found: number[] = []
  let line = 0
  for (let at = lower.indexOf(stem); at >= 0; at = lower.indexOf(stem, at + 1)) {
    if (isInsideWord(at - 1) || ((isNumber || word.length < 4) && isInsideWord(at + stem.length))) continue
    while (line < lines.length - 1 && lines[line]!.to <= at) line++
    if (found.at(-1) !== line && found.push(line) > most) return []
  }
  return found
}
