import type { Range } from './ranges.ts'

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
  /** On a pin that follows a work: where the version that it quotes lies in its item. */
  work?: Range
  /** What the user said later that may change or withdraw this instruction, oldest first. It is sent with it (P3). */
  later?: LaterWords[]
  /** Surely withdrawn. Only a checkpoint keeps it, so that recall never brings it back without `later`. */
  revoked?: boolean
}

/** A sentence that the user typed. */
export interface LaterWords extends Pick<Pin, 'itemId' | 'seq' | 'text' | 'createdAt' | 'suspended'> {
  /** How surely it is about the pin: a pin keeps the surest. */
  bearing?: number
}

/** A guess is sent only in the room that all pins leave. */
export function isGuess({ bearing = 1 }: LaterWords): boolean {
  return bearing < 0.8
}

/** Quotations that a summary model took for instructions, given and withdrawn. Nothing in them is trusted. */
export interface ProposedPins {
  rules: readonly string[]
  revoked: readonly string[]
}

/** What a user or host did to a pin: placed it, or dismissed an automatic one. */
export interface PinMark extends Pin {
  dismissed?: boolean
}
