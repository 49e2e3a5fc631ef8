const WORD_CHARACTER = /[\p{L}\p{N}]/gu
/** Letters at each end of a selection that are enough to place it. */
const ANCHOR = 12

/**
 * The stretch of Markdown source that a selection of rendered text came from. A pin is an exact quotation, and the
 * selection lacks the source's asterisks, list numbers and link addresses.
 */
export function quoteFromSource(source: string, selected: string): string {
  if (source.includes(selected)) return selected
  const found = [...source.matchAll(WORD_CHARACTER)]
  const offsets = found.flatMap(({ 0: letter, index }) => (letter.length === 1 ? index : [index, index + 1]))
  const letters = found.map(([letter]) => letter).join('')
  const wanted = selected.match(WORD_CHARACTER)?.join('') ?? ''

  const whole = letters.indexOf(wanted)
  const from = whole >= 0 ? whole : letters.indexOf(wanted.slice(0, ANCHOR))
  const ending = wanted.slice(-ANCHOR)
  const endingAt = letters.indexOf(ending, from + wanted.length - ending.length)
  if (!wanted || from < 0 || endingAt < 0) return selected
  return source.slice(offsets[from], (offsets[endingAt + ending.length - 1] ?? 0) + 1)
}
