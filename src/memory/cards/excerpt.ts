import { type Range, union } from '../../history/ranges.ts'
import { namedLines } from './named-lines.ts'
import { unusualLines } from './unusual-lines.ts'

/** A longer line is taken in pieces, so that minified text can be cut too. */
const LONGEST_LINE = 400
/** Short lines are joined as far as it takes to have no more than this many. */
const MOST_LINES = 400_000
/** The most of the room that each kind of line may take, in the order in which they are taken. */
const SHARE = { start: 0.08, end: 0.08, named: 0.4, unusual: 0.25 }
/** Half of the room that is left after those goes to stretches spread evenly over the text. */
const SAMPLES = { most: 12, leastLength: 600 }
/** What marking one more gap costs, in characters. */
const GAP_LENGTH = 60

/**
 * Returns a function that picks about `length` characters of a text: its start, its end, the lines that the question
 * names, the lines unlike the rest (C5), and samples of all else.
 */
export function createExcerpter(text: string, question: string): (length: number) => Range[] {
  const bounds = lineBounds(text)
  const lineCount = bounds.length - 1
  const unusual = unusualLines(text, bounds)
  const named = namedLines(text, bounds, question)

  return (length) => {
    const taken = new Set<number>()
    let left = length

    /** Takes a line if that leaves `reserve` characters for others. */
    function take(line: number, gapLength: number, reserve: number): boolean {
      if (line < 0 || line >= lineCount) return false
      const cost = taken.has(line) ? 0 : bounds[line + 1]! - bounds[line]! + gapLength
      if (left - cost < reserve) return false
      taken.add(line)
      left -= cost
      return true
    }

    function takeStretch(line: number, step: 1 | -1, most: number): void {
      const reserve = Math.max(0, left - most)
      while (take(line, 0, reserve)) line += step
    }

    function takeWithNeighbours(lines: readonly number[], most: number): void {
      const reserve = Math.max(0, left - most)
      const takeOne = (line: number): boolean =>
        take(line, taken.has(line - 1) || taken.has(line + 1) ? 0 : GAP_LENGTH, reserve)
      for (const line of lines.filter(takeOne)) for (const step of [1, -1, 2, -2]) takeOne(line + step)
    }

    takeStretch(0, 1, SHARE.start * length)
    takeStretch(lineCount - 1, -1, SHARE.end * length)
    takeWithNeighbours(named, SHARE.named * length)
    takeWithNeighbours(unusual, SHARE.unusual * length)
    // A question about the whole, such as a summary, needs to see more than its ends.
    const samples = Math.min(SAMPLES.most, Math.floor(left / 2 / SAMPLES.leastLength))
    const sampleLength = left / 2 / samples - GAP_LENGTH
    for (let sample = 1; sample <= samples; sample++) {
      left -= GAP_LENGTH
      takeStretch(Math.floor((sample * lineCount) / (samples + 1)), 1, sampleLength)
    }
    takeStretch(lineCount - 1, -1, left / 3)
    takeStretch(0, 1, left)
    return union(
      Array.from(taken, (line) => ({ from: bounds[line]!, to: bounds[line + 1]! })),
      [],
    )
  }
}

/** Where each line starts, and where the last one ends. */
function lineBounds(text: string): number[] {
  const shortest = Math.floor(text.length / MOST_LINES)
  const bounds = [0]
  for (let at = 0, lineEnd = 0; at < text.length; bounds.push(at)) {
    if (lineEnd <= at) lineEnd = text.indexOf('\n', at + shortest) + 1 || text.length
    at = lineEnd - at > LONGEST_LINE ? endOfPiece(text, at + LONGEST_LINE) : lineEnd
  }
  return bounds
}

/** After a space shortly before `most`, or else at the last whole character. */
function endOfPiece(text: string, most: number): number {
  const from = most - LONGEST_LINE / 10
  const afterSpace = text.slice(from, most).lastIndexOf(' ') + 1
  if (afterSpace > 0) return from + afterSpace
  return text.codePointAt(most - 1)! > 0xffff ? most - 1 : most
}
