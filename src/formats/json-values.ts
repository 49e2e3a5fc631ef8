import type { Json } from '../history/item.ts'
import { LIMITS } from '../limits.ts'
import { at, Malformed } from '../messages/malformed.ts'

/** An attachment of the largest size, in base64. */
const LONGEST_STRING = LIMITS.attachmentBytes * 1.5
const MARK = /["[\]{},\n]/g

/** A top-level value, or an element of a top-level list, with what it counts towards the limits. */
export interface JsonValue {
  value: Json
  length: number
  values: number
  depth: number
}

/**
 * Reads JSON or JSON Lines one value at a time. `JSON.parse` does the parsing, since streaming parsers take two to
 * ten times as long. It gives no line for a fault, so the text is then read again to find one.
 */
export async function* jsonValues(read: () => AsyncIterable<string>): AsyncGenerator<JsonValue> {
  const splitter = new Splitter()
  try {
    for await (const piece of read()) yield* splitter.push(piece)
    yield* splitter.end()
  } catch (error) {
    throw error instanceof SyntaxError ? await findFault(read()) : error
  }
}

export function checkSize({ length, values }: Pick<JsonValue, 'length' | 'values'>): void {
  if (length <= LIMITS.conversationLength && values <= LIMITS.conversationValues) return
  const limit = `${LIMITS.conversationLength / 2 ** 20} MB or ${LIMITS.conversationValues} JSON values`
  throw new Malformed(`one conversation is over the limit of ${limit}.`)
}

export function checkDepth(depth: number, limit: number): void {
  if (depth > limit) throw new Malformed(`the nesting is over the limit of ${limit} levels.`)
}

/** Finds where each value ends, by the brackets and commas outside strings. */
class Splitter {
  #text = ''
  #size = { length: 0, values: 0, depth: 0 }
  #depth = 0
  #list: 'none' | 'opened' | 'continued' = 'none'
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
      yield* this.#take(piece[to]!)
    }
    this.#append(piece.slice(from))
  }

  end(): Generator<JsonValue> {
    if (this.#list !== 'none' || this.#backslash) throw new SyntaxError()
    return this.#take('\n')
  }

  #nextMark(piece: string, start: number): number {
    for (let from = start; ; this.#string = 0) {
      if (this.#string !== undefined) {
        let quote = piece.indexOf('"', from)
        while (quote >= 0 && isEscaped(piece, quote)) quote = piece.indexOf('"', quote + 1)
        if ((this.#string += (quote < 0 ? piece.length : quote) - from) > LONGEST_STRING)
          throw new Malformed(`a text is over the limit of ${LONGEST_STRING / 2 ** 20} MB.`)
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
    this.#size.length += text.length
    checkSize(this.#size)
    checkDepth(this.#size.depth, LIMITS.treeNesting)
    this.#text += text
  }

  *#take(mark: string): Generator<JsonValue> {
    if (this.#depth !== 0) throw new SyntaxError()
    const [text, size] = [this.#text, this.#size]
    const mayBeBlank = mark !== ',' && this.#list !== 'continued'
    this.#list = mark === '[' ? 'opened' : mark === ',' ? 'continued' : 'none'
    this.#text = ''
    this.#size = { length: 0, values: 0, depth: 0 }
    if (!mayBeBlank || text.trim()) yield { value: JSON.parse(text) as Json, ...size }
  }
}

function isEscaped(text: string, position: number): boolean {
  let before = position - 1
  while (text[before] === '\\') before--
  return (position - before) % 2 === 0
}

async function findFault(text: AsyncIterable<string>): Promise<unknown> {
  const { jsonVerifier } = await import('stream-json/core/utils/verifier.js')
  const verify = jsonVerifier({ jsonStreaming: true, maxDepth: LIMITS.treeNesting + 1 })
  try {
    for await (const piece of text) verify(piece)
    // It holds back the last few characters, in case a word or an escape goes on.
    verify(' '.repeat(32))
    return new Malformed('the file ends too early. Download or save it again.')
  } catch (error) {
    const { line, pos, message } = error as Error & { line?: number; pos?: number }
    if (line === undefined) return error
    const cause = message.slice(message.lastIndexOf('input: ') + 'input: '.length)
    return at(`line ${line}, column ${pos}`, new Malformed(`this is not valid JSON (${cause}).`))
  }
}
