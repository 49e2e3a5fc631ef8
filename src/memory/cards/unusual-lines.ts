/** How much of a line shows what kind it is. */
const OPENING_LENGTH = 96
/** A line is unusual when its words are this many times rarer than those of the typical line. */
const UNUSUAL = 1.5
/** How common a word is, and what is typical, is judged by this many lines. */
const SAMPLED_LINES = 4093
/** Comparing the lines of a longer text pays only if it is like a log: one word is in half of them. */
const LONGEST_COMPARED = 1_000_000
const SLOTS = 2 ** 16
/** From here on, as in Chinese, each character counts as a word. */
const FIRST_IDEOGRAPH = 0x2e80

/**
 * The lines whose words are rare in the text, such as the one error in a log, rarest first. Of lines that differ only
 * in their numbers, just the first and the last. `bounds` are where lines start.
 */
export function unusualLines(text: string, bounds: readonly number[]): number[] {
  const lineCount = bounds.length - 1
  const words = new Uint16Array(OPENING_LENGTH)
  const readLine = (line: number): number =>
    hashWords(text, bounds[line]!, Math.min(bounds[line + 1]!, bounds[line]! + OPENING_LENGTH), words)

  const sampled = Math.min(lineCount, SAMPLED_LINES)
  const sample = Array.from({ length: sampled }, (_, index) => Math.floor((index * lineCount) / sampled))
  const uses = new Uint32Array(SLOTS)
  for (const line of sample) for (const word of words.subarray(0, readLine(line))) uses[word]!++
  if (text.length > LONGEST_COMPARED && uses.every((count) => count < sampled / 2)) return []
  const rarity = new Float32Array(SLOTS).fill(Math.log(sampled))
  for (let word = 0; word < SLOTS; word++)
    if (uses[word]! > 1) rarity[word] = Math.max(0, Math.log(sampled / uses[word]!))

  function judge(line: number): { score: number; kind: number } {
    const count = readLine(line)
    let sum = 0
    let kind = 0
    for (let index = 0; index < count; index++) {
      sum += rarity[words[index]!]!
      kind = mix(kind, words[index]!)
    }
    return { score: sum / (count + 2), kind }
  }

  const scores = Float64Array.from(
    sample
      .map(judge)
      .filter(({ kind }) => kind !== 0)
      .map(({ score }) => score),
  )
  const least = UNUSUAL * (scores.toSorted()[scores.length >> 1] ?? 0)
  const kinds = new Map<number, { score: number; first: number; last: number }>()
  for (let line = 0; line < lineCount; line++) {
    const { score, kind } = judge(line)
    if (score > least) kinds.set(kind, { score, first: kinds.get(kind)?.first ?? line, last: line })
  }
  return [...kinds.values()].toSorted((a, b) => b.score - a.score).flatMap(({ first, last }) => [first, last])
}

/**
 * Puts a hash of each word into `words`, and returns how many there are. Making strings of a long log's words takes
 * ten times as long. Those with a digit are left out, since they are counters, times and ids.
 */
function hashWords(text: string, from: number, to: number, words: Uint16Array): number {
  let count = 0
  let hash = 0
  let hasDigit = false
  for (let at = from; at <= to; at++) {
    const code = at < to ? text.charCodeAt(at) : 0
    const lower = code | 0x20
    if ((lower >= 0x61 && lower <= 0x7a) || (code >= 0xc0 && code < FIRST_IDEOGRAPH)) hash = mix(hash, code)
    else if (code >= 0x30 && code <= 0x39) hasDigit = true
    else {
      if (hash !== 0 && !hasDigit) words[count++] = hash >>> 16
      if (code >= FIRST_IDEOGRAPH) words[count++] = code
      hash = 0
      hasDigit = false
    }
  }
  return count
}

function mix(hash: number, value: number): number {
  return Math.imul(hash ^ value, 0x9e3779b1)
}
