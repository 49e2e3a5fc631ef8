import type { Json } from '../history/item.ts'
import { LIMITS } from '../limits.ts'
import type { Fields } from './fields.ts'
import { at, Malformed, quoted } from './malformed.ts'

/** An attachment of the largest size, in base64. */
const LONGEST_STRING = LIMITS.attachmentBytes * 1.5
/** An unfinished string of this length is parsed as far as it has come, so that no one step takes long. */
const LONGEST_PENDING = 1024
const BLANKS = /[ \t\r]+/y
const BARE_WORD = /[^\s,:[\]{}"]+/y

type Expected = 'value' | 'value or ]' | 'key' | 'key or }' | ':' | ', or ]' | ', or }'

/**
 * Parses JSON, or JSON Lines, a piece at a time, and hands over each element of a top-level list as it ends.
 * `JSON.parse` would hold the event loop for a whole file. Strings and numbers still go through it, so they come
 * out exactly as it gives them.
 */
export class JsonReader {
  readonly #open: { container: Json[] | Fields; key: string }[] = []
  #expected: Expected = 'value'
  #ended: Json[] = []
  #text = ''
  /** What has been parsed of the string in hand. `#text` then goes on with a quote and the rest. */
  #begun = ''
  /** An unfinished word is tried again once the text has doubled, which keeps a long one linear. */
  #retryAt = 0
  #line = 1
  /** Where the line starts, relative to `#text`. */
  #lineStart = 0
  #held = { characters: 0, values: 0 }
  readonly #mostValues: number

  constructor(mostValues: number = LIMITS.conversationValues) {
    this.#mostValues = mostValues
  }

  /** Returns the values that this piece completes. */
  push(piece: string): Json[] {
    this.#text += piece
    this.#held.characters += piece.length
    if (this.#held.characters > LIMITS.conversationLength || this.#held.values > this.#mostValues) {
      const limit = `${LIMITS.conversationLength / 2 ** 20} MB or ${this.#mostValues} JSON values`
      throw this.#fault(0, `one conversation is over the limit of ${limit}.`)
    }
    return this.#text.length < this.#retryAt ? [] : this.#scan(false)
  }

  end(): Json[] {
    const values = this.#scan(true)
    if (this.#text || this.#open.length > 0) {
      throw this.#fault(this.#text.length, 'the file ends too early. Download or save it again.')
    }
    return values
  }

  /** Says that the values so far are no longer held, so they stop counting towards the limits. */
  release(): void {
    this.#held = { characters: 0, values: 0 }
  }

  #scan(isLast: boolean): Json[] {
    const text = this.#text
    let from = 0
    while (from < text.length) {
      const to = this.#token(text, from, isLast)
      if ((to < 0 ? text.length : to) - from + this.#begun.length > LONGEST_STRING) {
        throw this.#fault(from, `a text is over the limit of ${LONGEST_STRING / 2 ** 20} MB.`)
      }
      if (to < 0) break
      from = to
    }
    this.#text = text.slice(from)
    if (text[from] === '"' && this.#text.length > LONGEST_PENDING) {
      const to = endOfWholeEscapes(text)
      this.#begun += this.#parse(`${text.slice(0, to)}"`, from, to + 1) as string
      this.#text = `"${text.slice(to)}`
      from = to - 1
    }
    this.#retryAt = Math.min(this.#text.length * 2, LONGEST_STRING)
    this.#lineStart -= from
    const ended = this.#ended
    this.#ended = []
    return ended
  }

  /** Reads one token and returns its end, or -1 if the rest of it is still to come. */
  #token(text: string, from: number, isLast: boolean): number {
    const mark = text[from]!
    const expected = this.#expected
    const wantsValue = expected === 'value' || expected === 'value or ]'
    if (mark === ' ' || mark === '\t' || mark === '\r') return endOfMatch(BLANKS, text, from)
    if (mark === '\n') {
      this.#line++
      this.#lineStart = from + 1
    } else if (mark === '"' && (wantsValue || expected === 'key' || expected === 'key or }')) {
      const to = endOfString(text, from)
      if (to < 0) return to
      const value = this.#begun + (this.#parse(text, from, to) as string)
      this.#begun = ''
      if (wantsValue) this.#add(value)
      else {
        this.#open.at(-1)!.key = value
        this.#expected = ':'
      }
      return to
    } else if (mark === ':' && expected === ':') this.#expected = 'value'
    else if (mark === ',' && expected === ', or }') this.#expected = 'key'
    else if (mark === ',' && expected === ', or ]') this.#expected = 'value'
    else if ((mark === '{' || mark === '[') && wantsValue) {
      if (this.#open.push({ container: mark === '{' ? {} : [], key: '' }) > LIMITS.nesting) {
        throw this.#fault(from, `the nesting is over the limit of ${LIMITS.nesting} levels.`)
      }
      this.#expected = mark === '{' ? 'key or }' : 'value or ]'
    } else if ((mark === '}' || mark === ']') && expected.endsWith(mark)) {
      const { container } = this.#open.pop()!
      if (mark === ']' && this.#open.length === 0) this.#expected = 'value'
      else this.#add(container)
    } else {
      const to = endOfMatch(BARE_WORD, text, from)
      if (!wantsValue) throw this.#unexpected(text, from, to)
      if (to === text.length && !isLast) return -1
      this.#add(this.#parse(text, from, to))
      return to
    }
    return from + 1
  }

  #add(value: Json): void {
    this.#held.values++
    const parent = this.#open.at(-1)
    if (!parent) {
      this.#ended.push(value)
      this.#expected = 'value'
    } else if (Array.isArray(parent.container)) {
      ;(this.#open.length === 1 ? this.#ended : parent.container).push(value)
      this.#expected = ', or ]'
    } else {
      if (parent.key !== '__proto__') parent.container[parent.key] = value
      else
        Object.defineProperty(parent.container, parent.key, { value, enumerable: true, configurable: true })
      this.#expected = ', or }'
    }
  }

  #parse(text: string, from: number, to: number): Json {
    try {
      return JSON.parse(text.slice(from, to)) as Json
    } catch {
      if (text[from] !== '"') throw this.#unexpected(text, from, to)
      throw this.#fault(
        from,
        'this is not valid JSON: a text holds a raw line break, tab or stray backslash.',
      )
    }
  }

  #unexpected(text: string, from: number, to: number): unknown {
    const wanted = this.#expected.replace(/[,:\]}]/g, '"$&"').replace(/^key/, 'a key in double quotes')
    const found = quoted(text.slice(from, to))
    return this.#fault(
      from,
      `this is not valid JSON: expected ${wanted.replace(/^value/, 'a value')}, found ${found}.`,
    )
  }

  #fault(offset: number, cause: string): unknown {
    return at(`line ${this.#line}, column ${offset - this.#lineStart + 1}`, new Malformed(cause))
  }
}

/** At least one character on. */
function endOfMatch(sticky: RegExp, text: string, from: number): number {
  sticky.lastIndex = from
  return sticky.test(text) ? sticky.lastIndex : from + 1
}

function endOfString(text: string, from: number): number {
  for (let quote = text.indexOf('"', from + 1); quote >= 0; quote = text.indexOf('"', quote + 1)) {
    if (!isEscaped(text, quote)) return quote + 1
  }
  return -1
}

/** Before the last escape, if the text may end inside it. */
function endOfWholeEscapes(text: string): number {
  const last = text.lastIndexOf('\\')
  return last > text.length - '\\u0000'.length && !isEscaped(text, last) ? last : text.length
}

function isEscaped(text: string, position: number): boolean {
  let before = position - 1
  while (text[before] === '\\') before--
  return (position - before) % 2 === 0
}
