import { type Range, union } from '../../history/ranges.ts'
import { termsOf } from '../../text/terms.ts'

/** A longer line is taken in pieces, so that minified text can be cut too. */
const LONGEST_LINE = 400
const LINE = new RegExp(
  String.raw`[^\n]{0,${LONGEST_LINE}}(?:\n|$)|[^\n]{${LONGEST_LINE / 2},${LONGEST_LINE}} |[^\n]{1,${LONGEST_LINE}}`,
  'gu',
)
/** Counters, times and ids, which differ between lines that say the same. */
const VARYING = /[\da-f]*\d[\da-f]*/gi
/** The most of the room that each kind of line may take, in the order in which they are taken. */
const SHARE = { start: 0.08, end: 0.08, named: 0.4, unusual: 0.25 }
/** A line is unusual when its words are this many times rarer than those of the typical line. */
const UNUSUAL = 1.5
/** A word that this share of the lines has does not point to any of them. */
const COMMON = 0.2
/** What marking one more gap costs, in characters. */
const GAP_LENGTH = 60

interface Line extends Range {
  /** Lines that differ only in their numbers share one. */
  shape: Shape
}

interface Shape {
  terms: Set<string>
  lines: number[]
}

/**
 * Returns a function that picks about `length` characters of a text: its start, its end, the lines that the question
 * names and the lines unlike the rest (C5).
 */
export function createExcerpter(text: string, question: string): (length: number) => Range[] {
  const { lines, shapes } = linesOf(text)
  const linesWith = new Map<string, number>()
  for (const shape of shapes) {
    for (const term of shape.terms) linesWith.set(term, (linesWith.get(term) ?? 0) + shape.lines.length)
  }
  const rarity = (term: string): number => Math.log(lines.length / (linesWith.get(term) ?? 1))
  const unusual = unusualLines(lines, shapes, rarity)
  const named = namedLines(text, lines, shapes, question)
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
    take(backward, left / 3, true)
    take(forward, left, true)
    return union(
      Array.from(taken, (index) => lines[index]!),
      [],
    )
  }
}

function linesOf(text: string): { lines: Line[]; shapes: Shape[] } {
  const shapes = new Map<string, Shape>()
  const lines = Array.from(text.matchAll(LINE), ({ 0: line, index: from }, index) => {
    const key = line.replace(VARYING, ' ')
    let shape = shapes.get(key)
    if (!shape) shapes.set(key, (shape = { terms: termsOf(key), lines: [] }))
    shape.lines.push(index)
    return { from, to: from + line.length, shape }
  })
  return { lines, shapes: [...shapes.values()] }
}

/** Rarest first. Of lines that say the same, only the first and the last. */
function unusualLines(lines: Line[], shapes: Shape[], rarity: (term: string) => number): number[] {
  const scores = new Map(
    shapes.map((shape) => [
      shape,
      [...shape.terms].reduce((sum, term) => sum + rarity(term), 0) / (shape.terms.size + 2),
    ]),
  )
  const all = Float64Array.from(
    lines.filter(({ shape }) => shape.terms.size > 0),
    ({ shape }) => scores.get(shape)!,
  ).sort()
  const typical = all[all.length >> 1] ?? 0
  return shapes
    .filter((shape) => scores.get(shape)! > UNUSUAL * typical)
    .toSorted((a, b) => scores.get(b)! - scores.get(a)!)
    .flatMap((shape) => [shape.lines[0]!, shape.lines.at(-1)!])
}

/** The lines that share the rarest words or numbers with the question, best first. */
function namedLines(text: string, lines: Line[], shapes: Shape[], question: string): number[] {
  const terms = [...termsOf(question.slice(-2000))]
  const numbers = new Set(terms.filter((term) => /\d/.test(term)))
  const hits = Map.groupBy(
    shapes.flatMap((shape) =>
      terms.filter((term) => shape.terms.has(term)).map((term) => ({ term, at: shape.lines })),
    ),
    ({ term }) => term,
  )
  // A shape has lost its numbers, so those are looked for in the lines themselves. A term is only letters and digits.
  const number = new RegExp(String.raw`(?<![a-z\d])(?:${[...numbers].join('|')})(?![a-z\d])`, 'gi')
  for (const [index, { from, to }] of numbers.size > 0 ? lines.entries() : []) {
    for (const term of new Set(text.slice(from, to).toLowerCase().match(number))) {
      if (!hits.has(term)) hits.set(term, [])
      hits.get(term)!.push({ term, at: [index] })
    }
  }
  const scores = new Map<number, number>()
  for (const found of hits.values()) {
    const at = found.flatMap((hit) => hit.at)
    if (at.length > Math.max(1, COMMON * lines.length)) continue
    for (const index of at) scores.set(index, (scores.get(index) ?? 0) + Math.log(lines.length / at.length))
  }
  return [...scores].toSorted(([, a], [, b]) => b - a).map(([index]) => index)
}
