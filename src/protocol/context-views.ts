import type { Passage } from '../history/passage.ts'
import type { Pin } from '../history/pin.ts'
import type { Range } from '../history/ranges.ts'
import type { CutMetrics, Provenance, WindowSource } from '../history/records.ts'
import type { LossReport } from '../memory/loss/loss.ts'
import type { ChatCompletionsMessage, RequestParts } from '../request/request.ts'

/** How full the context is. The trigger uses the same count. */
export interface Meter {
  parts: RequestParts
  /** The sum of the parts. It passes `limit` when the next request needs a compaction first. */
  used: number
  /** The window less the room kept for the reply. */
  limit: number
  /** Where automatic compaction cuts, on the same scale as `used`. */
  cutAt: number
  window: number
  windowSource: WindowSource
  /** Limits that the server's refusals taught, which `forgetLimits` takes back (R8). */
  learned?: { window?: number; maxOutput?: number }
  /** No reported usage has corrected the count yet. */
  estimated: boolean
  /** The model's display name. Absent when none is connected. */
  model?: string
}

/** What the model sees of the thread. Items that are not folded or carded go word for word. */
export interface ContextState {
  cutId?: string
  folded: Range[]
  /** Changes whenever the next request would, other than by a new item. */
  requestKey: string
  /** Identifies the summary in force. */
  summaryId?: string
  cardItemIds: string[]
  shortened: Shortened[]
  /** Every pin on the branch. One whose item is still in the tail waits until that is folded. */
  pins: Pin[]
  /** Recalled for the newest turn. */
  recalled: Passage[]
  summaryAuthor?: Provenance['author']
  canUndo: boolean
  /** Set while a quick summary is in force that the model could redo: about how many calls that takes. */
  redoCalls?: number
}

/** A result or attachment of which the model gets only a part. */
export interface Shortened {
  itemId: string
  /** Its place among the message's attachments. Absent for a result. */
  attachment?: number
  /** Characters. Both are 0 for an image that is not sent. */
  sent: number
  length: number
}

export interface CompactionDetail {
  summaryId?: string
  summary: string
  /** The folded works and changed files that are listed after the summary. */
  works?: string[]
  provenance?: Provenance
  /** What this compaction folded. */
  sources: Range[]
  pins: Pin[]
  tokensBefore: number
  tokensAfter: number
  lossReport: LossReport
}

export interface CompactionPreview extends CompactionDetail {
  previewId: string
}

/** The exact next request. */
export interface Inspection {
  messages: ChatCompletionsMessage[]
  /** For each message, the items that it carries word for word or as cards. */
  itemIds: string[][]
  /** A cut is due, and it would be sent after that. */
  afterCut: boolean
  folded: Range[]
  tokens: number
  parts: RequestParts
  maxOutputTokens: number
  toolNames: string[]
  recalled: Passage[]
  /** It would not fit, so it was folded in memory by the quick summary. A model's summary will differ. */
  provisional: boolean
}

export interface CompactionResult {
  cutId: string
  metrics: CutMetrics
}
