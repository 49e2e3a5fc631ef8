import type { Work } from './passage.ts'
import type { Pin } from './pin.ts'
import type { Range } from './ranges.ts'

/** Why a cut was made. */
export type Trigger =
  /** The context passed its threshold, and the request still fitted. */
  | 'threshold'
  /** The request did not fit, by our count or the provider's. */
  | 'overflow'
  | 'manual'
  | 'undo'
  | 'edit'
  | 'redo'
  /** A larger window made room for originals again. */
  | 'restore'
  /** A pin on a folded message was added or removed. */
  | 'pins'
  /** A deleted message took its summaries with it. */
  | 'erase'

/** The short stand-in for a bulky tool result, or for a user message's attachments. */
export interface Card {
  itemId: string
  seq: number
  text: string
  /** Raw tokens of the item with this card in place, and how many fewer that is than whole. */
  tokens: number
  saved: number
  /** What the card stands in for. Other attachments are sent whole. Absent: all of them. */
  parts?: CardPart[]
}

/** A result or attachment that was cut down. */
export interface CardPart {
  /** Its place among the message's attachments. Absent for a result. */
  attachment?: number
  /** The characters of its text, and the stretches of them that the card holds. */
  length: number
  kept: Range[]
  /** Where its stand-in is in the card's text. The footer follows the last. */
  span?: Range
}

/** Why the quick summary was used. `turn-too-large` is a single round or message that no stage could hold. */
export type QuickReason =
  | 'no-model'
  | 'asked'
  | 'outage'
  | 'erased'
  | 'turn-too-large'
  | 'too-long'
  | 'unresolved'

/** How a summary came to be, and what the size bound did to it. */
export interface Provenance {
  author: 'model' | 'quick' | 'user'
  /** The model's display name. */
  model?: string
  reason?: QuickReason
  focus?: string
  bound: { outcome: 'within' | 'compressed' | 'truncated'; before: number; after: number; budget: number }
}

/** An immutable summary of folded items. Writing one changes no request until a cut names it. */
export interface Checkpoint {
  id: string
  previousId?: string
  /** The items newly folded: its `sourceItemIds`, as positions. */
  sources: Range[]
  /** How many messages `sources` holds. */
  messageCount: number
  /** The sources of the whole chain, so that no request has to walk it. */
  folded: Range[]
  /** The raw tokens of `folded`. */
  foldedTokens: number
  /** Dated records, one to a line, oldest first. */
  summary: string
  /** Records that the user wrote. Later summaries carry them unchanged. */
  userRecords: string[]
  /** The works among the folded items. Where it is absent, they are found again from the items. */
  foldedWorks?: Work[]
  /** The lines that list them after the summary, oldest first. */
  works?: string[]
  /** Standing instructions and host pins found in `folded` and not revoked there. */
  instructions: Pin[]
  provenance: Provenance
  /** The oldest checkpoints in the chain that a model could redo: on request, and by itself after an outage. */
  firstQuickId?: string
  firstOutageId?: string
  createdAt: string
}

/** Where a window size came from, so that the page can say. */
export type WindowSource = 'user' | 'server' | 'catalogue' | 'learned' | 'conversation' | 'assumed'

/** The figures of one cut. It holds no conversation or summary text. */
export interface CutMetrics {
  trigger: Trigger
  /** The request could not have been sent without this cut. */
  forced: boolean
  outcome: 'cards' | 'model' | 'quick' | 'user' | 'unfolded'
  inputTokens: number
  retainedTokens: number
  summaryTokens: number
  tokensAfter: number
  summaryBudget: number
  overBudget: boolean
  window: number
  windowSource: WindowSource
  thresholds: { prepare: number; cut: number; source: 'default' | 'summary-model' }
  /** Messages newly folded, by who summarized them. */
  foldedByModel: number
  foldedByQuick: number
  summaryCalls: number
  durationMs: number
  at: string
}

/** Names the checkpoint, cards and pins that apply to a branch from now on. */
export interface Cut {
  id: string
  headId?: string
  /** The end of the last folded range: only a branch that forks there or later can inherit this cut. */
  foldedEnd: number
  cards: Card[]
  pins: Pin[]
  /** The cut whose state an undo returns to. Absent: nothing folded. */
  undoToId?: string
  /** After an undo, automatic compaction waits until the request would not fit. */
  held?: boolean
  /** The chat model that it was made for. */
  modelKey: string
  metrics: CutMetrics
}
