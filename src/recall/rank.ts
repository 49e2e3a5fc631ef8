import type { Matches } from './match.ts'
import { isTyped, partOf, roughTokensOf, seqOf } from './passage-index.ts'

export interface Candidate {
  seq: number
  part: number
}

export function rank({ clues, spoken }: Matches): Candidate[] {
  const scores = new Map<number, number>()
  for (const { keys, weight } of clues)
    for (const key of keys) scores.set(key, (scores.get(key) ?? 0) + weight)
  return [...scores]
    .map(([key, score]) => ({
      seq: seqOf(key),
      part: partOf(key),
      relevance:
        (score * (isTyped(key) ? 1.2 : 1) * (spoken.has(seqOf(key)) ? 1.5 : 1)) /
        Math.sqrt(roughTokensOf(key) + 20),
    }))
    .toSorted((a, b) => b.relevance - a.relevance || b.seq - a.seq || a.part - b.part)
}
