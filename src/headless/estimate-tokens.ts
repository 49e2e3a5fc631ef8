/** How tokenizers split text before they merge it: words, up to three digits, runs of signs, and other characters. */
const PIECES = /[A-Z]?[a-z]+|[A-Z]+|\d{1,3}|[!-/:-@[-`{-~]+|\s{2,}|\n|[\u0080-\u1FFF]+|\S/gu

/**
 * A `countTokens` with no tables, for a page that should not download the tokenizer. Reported usage corrects it, as it
 * does the default.
 */
export function estimateTokens(text: string): number {
  let tokens = 0
  for (const [piece] of text.matchAll(PIECES)) tokens += Math.max(1, piece.length / charactersPerToken(piece))
  return Math.ceil(tokens)
}

function charactersPerToken(piece: string): number {
  if (/^\s/.test(piece)) return 16
  return /[a-z]$/.test(piece) ? 7 : 3
}
