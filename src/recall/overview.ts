import type { Item } from '../history/item.ts'
import { passagesOf } from './passages.ts'
import type { Candidate } from './rank.ts'

const SAMPLES = 32

/**
 * For a message about a file that was just attached. "Summarise this" shares no word with the file, so its matches
 * take turns with passages spread over it, and with the matches from the rest of the conversation.
 */
export function withOverview(ranked: readonly Candidate[], item: Item): Candidate[] {
  const { firstAttached, count } = passagesOf(item)
  const attached = count - firstAttached
  // The start, the end, the middle, the quarters and so on: any number of them is spread evenly.
  const places = [0, 1]
  for (let pieces = 2; pieces <= SAMPLES; pieces *= 2) {
    for (let piece = 1; piece < pieces; piece += 2) places.push(piece / pieces)
  }
  const parts = attached > 0 ? places.map((place) => firstAttached + Math.round(place * (attached - 1))) : []
  const spread = parts.map((part) => ({ seq: item.seq, part }))
  const inside = ranked.filter(({ seq, part }) => seq === item.seq && part >= firstAttached)
  const outside = ranked.filter(({ seq }) => seq !== item.seq)

  const merged = new Map<string, Candidate>()
  for (let at = 0; at < Math.max(inside.length, spread.length, outside.length); at++) {
    for (const candidate of [inside[at], spread[at], outside[at]]) {
      if (candidate) merged.set(`${candidate.seq}:${candidate.part}`, candidate)
    }
  }
  return [...merged.values()]
}
