/** Text kept word for word once its item is folded. */
export interface Pin {
  id: string
  itemId: string
  seq: number
  /** `automatic` is a standing instruction, quoted from what the user typed. */
  source: 'user' | 'host' | 'automatic'
  /** Whose words these are. A host's pin carries its own text. */
  speaker: 'system' | 'user' | 'assistant' | 'tool' | 'attachment' | 'host'
  text: string
  createdAt?: string
  /** Set on a cut's pin that did not fit the pin budget: it is shown, but not sent. */
  suspended?: boolean
}

/** What a user or host did to a pin: placed it, or dismissed an automatic one. */
export interface PinMark extends Pin {
  dismissed?: boolean
}
