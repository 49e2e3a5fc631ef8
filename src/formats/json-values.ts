import type { Json } from '../history/item.ts'
import { LIMITS } from '../limits.ts'
import { at, Malformed } from '../messages/malformed.ts'
import { after, describePlace, findFault, type Place } from './json-fault.ts'

/** An attachment of the largest size, in base64. */
const LONGEST_STRING = LIMITS.attachmentBytes * 1.5
const MARK = /["[\]{},\n]/g

/** What a value counts towards the limits. */
interface JsonSize {
  length: number
  values: number
  depth: number
}

/** A top-level value, or an element of a top-level list. */
interface JsonValue extends JsonSize {
  value: Json
  start: Place
  /** It is the first element of a top-level list. */
  opensList: boolean
}

/**
 * Reads JSON or JSON Lines one value at a time. `JSON.parse` does the parsing, since streaming parsers take 2.5 to 20
 * times as long.
 */
export async function* jsonValues(text: AsyncIterable<string>): AsyncGenerator<JsonValue> {
  const splitter = new Splitter()
  let hasEnded = false
  try {
    for await (const piece of text) yield* splitter.push(piece)
    hasEnded = true
    yield* splitter.end()
  } catch (error) {
    throw error instanceof SyntaxError ? await findFault(splitter.unread(), hasEnded) : error
  }
}

/** `start` is where the value starts that took a conversation to this size. */
export function checkLimits({ length, values, depth }: JsonSize, mostDepth: number, start: Place): void {
  if (depth > mostDepth) throw overLimit(start, 'the nesting', `${mostDepth} levels`)
  if (length <= LIMITS.conversationLength && values <= LIMITS.conversationValues) return
  const limit = `${LIMITS.conversationLength / 2 ** 20} MB or ${LIMITS.conversationValues} JSON values`
  throw overLimit(start, 'one conversation', limit)
}

function overLimit(start: Place, what: string, limit: string): unknown {
  return at(describePlace(start), new Malformed(`${what} is over the limit of ${limit}.`))
}

/** Valid JSON that leaves a parser where the splitter is: outside any list, or at a first or later element. */
const LEAD = { none: '', opened: '[', continued: '[0,' }

/** Finds where each value ends, by the brackets and commas outside strings. */
class Splitter {
  /** The value so far, where it starts, and the mark that ended it. */
  #text = ''
  #start: Place = { line: 1, column: 1 }
  #mark = ''
  #size: JsonSize = { length: 0, values: 0, depth: 0 }
  #depth = 0
  #list: keyof typeof LEAD = 'none'
  /** How much of a string has been read, while inside one. */
  #string: number | undefined
  /** A last backslash waits for the character that it escapes. */
  #backslash = '';

  *push(next: string): Generator<JsonValue> {
    let piece = this.#backslash + next
    this.#backslash = isEscaped(piece, piece.length) ? '\\' : ''
    if (this.#backslash) piece = piece.slice(0, -1)

    let from = 0
    for (let to = this.#nextMark(piece, 0); to >= 0; to = this.#nextMark(piece, to + 1)) {
      if (!this.#separates(piece[to]!)) continue
      const closesValue = piece[to] === '}'
      this.#append(piece.slice(from, closesValue ? to + 1 : to))
      from = to + 1
      yield* this.#take(closesValue ? '' : piece[to]!)
    }
    this.#append(piece.slice(from))
  }

  end(): Generator<JsonValue> {
    this.#text += this.#backslash
    if (this.#list !== 'none') throw new SyntaxError()
    return this.#take('')
  }

  /** After a `SyntaxError`, the text that holds the fault. */
  unread(): { lead: string; text: string; start: Place } {
    return { lead: LEAD[this.#list], text: this.#text + this.#mark, start: this.#start }
  }

  #nextMark(piece: string, start: number): number {
    for (let from = start; ; this.#string = 0) {
      if (this.#string !== undefined) {
        let quote = piece.indexOf('"', from)
        while (quote >= 0 && isEscaped(piece, quote)) quote = piece.indexOf('"', quote + 1)
        if ((this.#string += (quote < 0 ? piece.length : quote) - from) > LONGEST_STRING)
          throw overLimit(this.#start, 'a text', `${LONGEST_STRING / 2 ** 20} MB`)
        if (quote < 0) return -1
        this.#string = undefined
        from = quote + 1
      }
      MARK.lastIndex = from
      if (!MARK.test(piece)) return -1
      from = MARK.lastIndex
      if (piece[from - 1] !== '"') return from - 1
    }
  }

  #separates(mark: string): boolean {
    const isOutside = this.#depth === 0
    const inList = this.#list !== 'none'
    if (mark === '\n') return isOutside && !inList
    if (isOutside && (inList ? mark === ',' || mark === ']' : mark === '[')) return true
    if (mark === '}' || mark === ']') return --this.#depth <= 0 && !inList
    this.#size.values++
    if (mark !== ',') this.#size.depth = Math.max(this.#size.depth, ++this.#depth)
    return false
  }

  #append(text: string): void {
    const blanks = this.#text ? 0 : text.length - text.trimStart().length
    this.#start = after(this.#start, text.slice(0, blanks))
    this.#size.length += text.length
    checkLimits(this.#size, LIMITS.treeNesting, this.#start)
    this.#text += text.slice(blanks)
  }

  *#take(mark: string): Generator<JsonValue> {
    this.#mark = mark
    if (this.#depth !== 0) throw new SyntaxError()
    if (this.#text || mark === ',' || this.#list === 'continued') {
      const value = JSON.parse(this.#text) as Json
      yield { value, start: this.#start, opensList: this.#list === 'opened', ...this.#size }
    }
    this.#list = mark === '[' ? 'opened' : mark === ',' ? 'continued' : 'none'
    this.#start = after(after(this.#start, this.#text), mark)
    this.#text = this.#mark = ''
    this.#size = { length: 0, values: 0, depth: 0 }
  }
}

function isEscaped(text: string, position: number): boolean {
  let before = position - 1
  while (text[before] === '\\') before--
  return (position - before) % 2 === 0
}
