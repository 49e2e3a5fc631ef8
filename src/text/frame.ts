const SPEAKERS = ['system', 'user', 'assistant', 'tool', 'host', 'attachment'] as const

export interface Quote {
  speaker: (typeof SPEAKERS)[number]
  text: string
  createdAt?: string
}

/** Wraps a text, unchanged, in a tag that it does not contain (R7). */
export function frame(tag: string, introduction: string, text: string): string {
  const name = tag + unusedSuffix([tag], [introduction, text])
  return `<${name}>\n${introduction}\n${text}\n</${name}>`
}

/** Quotes past words unchanged, each under its speaker, with the date wherever it changes. None can change speaker. */
export function frameQuotes(tag: string, introduction: string, quotes: readonly Quote[]): string {
  const texts = quotes.map((quote) => quote.text)
  const suffix = unusedSuffix([tag, 'date', ...SPEAKERS], texts)
  const lines = [suffix ? `${introduction} Only tags that end in ${suffix} mark who speaks.` : introduction]
  let day: string | undefined
  for (const { speaker, text, createdAt } of quotes) {
    const next = createdAt?.slice(0, 10)
    if (next && next !== day) lines.push(`<date${suffix} ${next}>`)
    day = next ?? day
    lines.push(`<${speaker}${suffix}> ${text}`)
  }
  return `<${tag}${suffix}>\n${lines.join('\n')}\n</${tag}${suffix}>`
}

/** The first of '', '-1', '-2' and so on that follows none of the tags in any text, in any case or spacing. */
function unusedSuffix(tags: readonly string[], texts: readonly string[]): string {
  const lookalike = new RegExp(String.raw`<[\s/]{0,16}(?:${tags.join('|')})(-\d+)?(?!\w)`, 'giu')
  const used = new Set(
    texts.flatMap((text) => Array.from(text.matchAll(lookalike), ([, suffix = '']) => suffix)),
  )
  if (used.size === 0) return ''
  let n = 1
  while (used.has(`-${n}`)) n++
  return `-${n}`
}
