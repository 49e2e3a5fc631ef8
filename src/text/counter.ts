import { LRUCache } from 'lru-cache'

/** Counts the tokens of a text. It need not match the model exactly: reported usage corrects it. */
export type TokenCounter = (text: string) => number

/** What a chat template adds around each message, tool call or file. */
export const MESSAGE_OVERHEAD = 4
export const CALL_OVERHEAD = 12

// Byte-pair merging is quadratic in the length of an unbroken run, so text is counted in pieces.
const PIECE_LENGTH = 4096

let loading: Promise<TokenCounter> | undefined

/** The default counter, o200k. Its tables load on first use. */
export function loadTokenCounter(): Promise<TokenCounter> {
  loading ??= import('gpt-tokenizer/encoding/o200k_base').then(({ countTokens }) => {
    const asPlainText = { disallowedSpecial: new Set<string>() }
    return (text: string) => {
      let tokens = 0
      for (let at = 0; at < text.length; at += PIECE_LENGTH) {
        tokens += countTokens(text.slice(at, at + PIECE_LENGTH), asPlainText)
      }
      return tokens
    }
  })
  return loading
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
