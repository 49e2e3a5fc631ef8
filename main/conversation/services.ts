import type { Policy } from '../../src/context/options.ts'
import type { Events } from '../../src/rpc/events.ts'
import type { TokenCounter } from '../../src/text/counter.ts'
import type { CompactionService } from '../compaction/compaction-service.ts'
import type { Models } from '../models/models.ts'
import type { StoredConversation } from '../storage/conversations.ts'
import type { Store } from '../storage/store.ts'
import type { Toolbox } from './toolbox.ts'

/** What the conversations of one service share. */
export interface Services {
  options: Policy & { replyTimeoutMs: number; generateTitles?: boolean; readOnly?: boolean }
  store: Store
  events: Events
  models: Models
  toolbox: Toolbox
  count: TokenCounter
  compaction: CompactionService
  /** Call when a conversation's record, items or pins change, since others may draw on it. */
  touched: (conversation: StoredConversation) => void
  /** Call after a deletion or a change of model, which can change who may read whom (J3). */
  enforceBorders: () => void
}
