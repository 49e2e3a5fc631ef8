export interface Sentence {
  text: string
  /** Where it starts in the whole text. */
  at: number
  /** `code` is a line of a code block, and `quoted` is part of a block quote. */
  kind: 'prose' | 'heading' | 'listed' | 'quoted' | 'code'
}

const LINE = /[^\n\r\u0085\u2028\u2029]+/g
const FENCE = /^\s*(`{3,}|~{3,})(?!.*```)/
const MARKER = /^\s*(?:(>+)|(#{1,6} )|([-*+•] |\d{1,3}[.)] ))?\s*/
const END =
  /[.!?…؟।]{1,4}["”’')\]*_]{0,3}(?=\s{1,8}[^\s\p{Ll}]|$)|(?<!\.)[.!?](?=\s)|[。！？]{1,4}[」』”）]?/gu
const ABBREVIATION =
  /(?:^|[\s(])(?:\p{Lu}|(?:\p{L}\.)+\p{L}|Mr|Mrs|Ms|Dr|Prof|St|Nr|No|vs|etc|approx|ca|bzw)$/u
const LONGEST = 500
const LAST_BREAK = /(?<=[,;，；])\s?[^,;，；]{0,200}$|\s\S{0,100}$|\p{Cs}$/u

/** The sentences of a Markdown text, in any script. None spans lines, and a very long one comes in pieces. */
export function* sentencesOf(text: string): Generator<Sentence> {
  let fence: string | undefined
  for (const { 0: line, index } of text.matchAll(LINE)) {
    const mark = FENCE.exec(line)?.[1]
    if (mark && (!fence || mark.startsWith(fence))) {
      fence = fence ? undefined : mark
      continue
    }
    const [marker = '', quoted, heading, listed] = MARKER.exec(line) ?? []
    if (fence || (!listed && /^(?: {4}|\t)/.test(line))) {
      yield* piecesOf(line, index, 'code')
      continue
    }
    const kind = quoted ? 'quoted' : heading ? 'heading' : listed ? 'listed' : 'prose'
    let from = marker.length
    for (const { 0: stop, index: at } of line.matchAll(END)) {
      if (at < from || (stop === '.' && ABBREVIATION.test(line.slice(Math.max(from, at - 8), at)))) continue
      yield* piecesOf(line.slice(from, at + stop.length), index + from, kind)
      from = at + stop.length
    }
    yield* piecesOf(line.slice(from), index + from, kind)
  }
}

function piecesOf(text: string, at: number, kind: Sentence['kind']): Sentence[] {
  const pieces: Sentence[] = []
  for (let from = 0; from < text.length;) {
    let piece = text.slice(from, from + LONGEST)
    if (from + LONGEST < text.length) piece = piece.replace(LAST_BREAK, '')
    const trimmed = piece.trim()
    if (trimmed) pieces.push({ text: trimmed, at: at + from + piece.indexOf(trimmed), kind })
    from += piece.length
  }
  return pieces
}
