import { LRUCache } from 'lru-cache'

/** Counts the tokens of a text. It need not match the model exactly: reported usage corrects it. */
export type TokenCounter = (text: string) => number

/** What a chat template adds around each message, tool call or file. */
export const MESSAGE_OVERHEAD = 4
export const CALL_OVERHEAD = 12

// Byte-pair merging is quadratic in the length of an unbroken run, so text is counted in pieces.
const PIECE_LENGTH = 4096
/** Counting takes up to a microsecond a token, so past this many the rest of one text is estimated. */
const MOST_COUNTED_TOKENS = 65_536
const SAMPLE = { pieces: 256, pieceLength: 256 }

let loading: Promise<TokenCounter> | undefined

/** The default counter, o200k. Its tables load on first use. */
export function loadTokenCounter(): Promise<TokenCounter> {
  loading ??= import('gpt-tokenizer/encoding/o200k_base').then(({ countTokens }) => {
    const asPlainText = { disallowedSpecial: new Set<string>() }
    const countPiece = countByWord((word) => countTokens(word, asPlainText))
    return (text: string) => {
      let tokens = 0
      for (let at = 0; at < text.length; at += PIECE_LENGTH) {
        if (tokens >= MOST_COUNTED_TOKENS) return tokens + countBySample(text.slice(at), countPiece)
        tokens += countPiece(text.slice(at, at + PIECE_LENGTH))
      }
      return tokens
    }
  })
  return loading
}

const SLOT_BITS = 17
const SPACE = 0x20
const APOSTROPHE = 0x27

const isLetter = (code: number): boolean => (code | 0x20) >= 0x61 && (code | 0x20) <= 0x7a
const isDigit = (code: number): boolean => code >= 0x30 && code <= 0x39

/** No token of o200k spans these places: before a space that follows a visible character, and after a word in ASCII. */
function endsWord(previous: number, next: number): boolean {
  if (next === SPACE) return previous > SPACE && previous < 0x7f
  return next < 0x80 && !isLetter(next) && isLetter(previous) && !isDigit(next) && next !== APOSTROPHE
}

/**
 * Gives the same counts as `count`, but asks it about each word only once, since most of the tokenizer's time goes to
 * splitting text into strings. A word is known by two hashes, so none has to be made into a string or kept.
 */
function countByWord(count: TokenCounter): TokenCounter {
  // Each slot holds both hashes of a word, and its tokens.
  const slots = new Int32Array(3 << SLOT_BITS)
  return (text) => {
    let tokens = 0
    for (let from = 0, to = 0; from < text.length; from = to) {
      let first = 1
      let second = 1
      let code
      do {
        code = text.charCodeAt(to++)
        first = Math.imul(first ^ code, 0x9e3779b1)
        second = Math.imul(second + code, 0x85ebca6b) ^ (second >>> 15)
      } while (to < text.length && !endsWord(code, text.charCodeAt(to)))
      const slot = 3 * (first >>> (32 - SLOT_BITS))
      if (slots[slot] !== first || slots[slot + 1] !== second) {
        slots[slot + 2] = count(text.slice(from, to))
        slots[slot] = first
        slots[slot + 1] = second
      }
      tokens += slots[slot + 2]!
    }
    return tokens
  }
}

/** Counts short pieces spread evenly over a text. Cutting words in two makes it lean high, by about 1%. */
export function countBySample(text: string, count: TokenCounter): number {
  const step = Math.max(SAMPLE.pieceLength, text.length / SAMPLE.pieces)
  let tokens = 0
  let length = 0
  for (let at = 0; at < text.length; at += step) {
    const piece = text.slice(at, at + SAMPLE.pieceLength)
    tokens += count(piece)
    length += piece.length
  }
  return Math.ceil((tokens * text.length) / Math.max(1, length))
}

/** Remembers recent counts: the system prompt, summary and pins are the same from one request to the next. */
export function rememberCounts(count: TokenCounter): TokenCounter {
  const counts = new LRUCache<string, number>({
    max: 2000,
    maxSize: 2_000_000,
    sizeCalculation: (_, text) => text.length + 1,
  })
  return (text) => {
    const tokens = counts.get(text) ?? count(text)
    counts.set(text, tokens)
    return tokens
  }
}

/** The longest start, or end, of a text that fits. */
export function clipToTokens(
  text: string,
  limit: number,
  count: TokenCounter,
  keep: 'start' | 'end',
): string {
  const take = (length: number): string =>
    keep === 'start' ? text.slice(0, length) : text.slice(text.length - length)
  // No real token is longer, so a huge text is never counted whole.
  let high = Math.min(text.length, Math.max(0, limit) * 16)
  let low = count(take(high)) <= limit ? high : 0
  while (high - low > Math.max(1, high / 100)) {
    const middle = (low + high) >> 1
    if (count(take(middle)) <= limit) low = middle
    else high = middle
  }
  return take(low).replace(/^[\uDC00-\uDFFF]|[\uD800-\uDBFF]$/g, '')
}
