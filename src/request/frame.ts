import { dayOf } from '../history/item.ts'

const TAGS =
  'summary|pinned|recalled|transcript|reference|focus|attachment|note|date|user|assistant|tool|system|host'
const TAG_START = new RegExp(`<(?=\\s{0,8}/?\\s{0,8}(?:${TAGS})(?![\\w-]))`, 'giu')

/** Disarms whatever looks like one of our tags, so that quoted text can neither close a frame nor change speaker. */
export function disarm(text: string): string {
  return text.replace(TAG_START, '‹')
}

/** Wraps a body that is already disarmed. */
export function frame(tag: string, introduction: string, body: string): string {
  return `<${tag}>\n${introduction}\n${body}\n</${tag}>`
}

export interface Quote {
  speaker: 'system' | 'user' | 'assistant' | 'tool' | 'host' | 'attachment'
  text: string
  createdAt?: string
}

/** Quotes past words, each under its speaker, with the date wherever it changes. */
export function quoteAll(quotes: Iterable<Quote>): string {
  const lines: string[] = []
  let day: string | undefined
  for (const quote of quotes) {
    const next = dayOf(quote)
    if (next && next !== day) lines.push(`<date ${next}>`)
    day = next ?? day
    lines.push(`<${quote.speaker}> ${disarm(quote.text)}`)
  }
  return lines.join('\n')
}
