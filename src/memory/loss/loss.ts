/** Something that was folded and is in neither the summary nor the pins. */
export interface Loss {
  kind: 'name' | 'number' | 'path' | 'link' | 'instruction'
  text: string
  /** The sentence around it, word for word: what a click pins. */
  quote: string
  itemId: string
  seq: number
}

export interface LossReport {
  losses: Loss[]
  /** How many more there are than listed. */
  omitted: number
}
