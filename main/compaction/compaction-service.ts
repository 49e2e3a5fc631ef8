import { SharedWork } from '../../src/compaction/shared-work.ts'
import type { ModelLimits } from '../../src/context/model-limits.ts'
import type { Policy } from '../../src/context/options.ts'
import type { RequestInputs } from '../../src/context/request-context.ts'
import { historyToolsFooter } from '../../src/memory/recall/history-tools.ts'
import type { TokenCounter } from '../../src/text/counter.ts'
import type { Models } from '../models/models.ts'
import type { StoredConversation } from '../storage/conversations.ts'
import type { SqliteHistory } from '../storage/sqlite-history.ts'
import type { Store } from '../storage/store.ts'
import { BackgroundCalls } from './background-calls.ts'

export type StoredInputs = RequestInputs & { history: SqliteHistory }

/** What the compactors of all conversations share: summary work (M6), the servers' time, and how inputs are gathered. */
export interface CompactionService {
  shared: SharedWork
  backgroundCalls: BackgroundCalls
  /** For the branch on show, or another of the conversation's by its id. */
  inputs: (conversation: StoredConversation, branch: SqliteHistory | number) => RequestInputs
}

interface Parts {
  options: Policy & { systemPrompt?: string }
  store: Pick<Store, 'branches'>
  models: Pick<Models, 'choose'>
  count: TokenCounter
  toolbox: { offer(limits: ModelLimits, windowCap?: number): { tokens: number; historyTools: boolean } }
  /** Adds what comes from beyond the branch: instructions, and other conversations. */
  surroundings: { addTo(inputs: StoredInputs, conversation: StoredConversation): RequestInputs }
}

export function createCompactionService(parts: Parts): CompactionService {
  const { options, store, models, count, toolbox, surroundings } = parts
  return {
    shared: new SharedWork(),
    backgroundCalls: new BackgroundCalls(),
    inputs(conversation, branch) {
      const { autoCompact, window, side } = conversation
      const { modelLimits, writer, compressor } = models.choose(conversation.model)
      const { tokens: toolTokens, historyTools } = toolbox.offer(modelLimits, window)
      const recoveryFooter = options.recoveryFooter ?? (historyTools ? historyToolsFooter : undefined)
      const inputs = {
        history: typeof branch === 'number' ? store.branches.history(branch) : branch,
        policy: { ...options, recoveryFooter },
        count,
        modelLimits,
        writer,
        compressor,
        systemPrompt: options.systemPrompt ?? '',
        toolTokens,
        historyTools,
        autoCompact,
        window,
        inherited: side?.inherited,
      }
      return surroundings.addTo(inputs, conversation)
    },
  }
}
