import { SharedWork } from '../../src/compaction/shared-work.ts'
import type { ModelLimits } from '../../src/context/model-limits.ts'
import type { Policy } from '../../src/context/options.ts'
import type { RequestInputs } from '../../src/context/request-context.ts'
import { historyToolsFooter } from '../../src/memory/recall/history-tools.ts'
import type { TokenCounter } from '../../src/text/counter.ts'
import type { Models } from '../models/models.ts'
import type { StoredConversation } from '../storage/conversations.ts'
import type { SqliteHistory } from '../storage/sqlite-history.ts'
import { BackgroundCalls } from './background-calls.ts'
import { type CompactedThread, ConversationCompaction } from './conversation-compaction.ts'

export interface CompactionServiceParts {
  policy: Policy & { systemPrompt?: string }
  models: Pick<Models, 'choose'>
  count: TokenCounter
  /** What the tools that a model is offered cost, and whether the history tools are among them. */
  tools(modelLimits: ModelLimits, windowCap: number | undefined): { tokens: number; historyTools: boolean }
  /** Adds what comes from beyond the branch: instructions, and other conversations. */
  surround(
    inputs: RequestInputs & { history: SqliteHistory },
    conversation: StoredConversation,
  ): RequestInputs
}

/** Gives each conversation in use a compactor over its stored branch and its models. They share summary work (M6). */
export class CompactionService {
  readonly backgroundCalls = new BackgroundCalls()
  readonly #shared = new SharedWork()
  readonly #parts: CompactionServiceParts

  constructor(parts: CompactionServiceParts) {
    this.#parts = parts
  }

  open(thread: CompactedThread): ConversationCompaction {
    return new ConversationCompaction(thread, {
      inputs: () => this.#inputs(thread),
      shared: this.#shared,
      backgroundCalls: this.backgroundCalls,
    })
  }

  #inputs({ transcript: { conversation, history } }: CompactedThread): RequestInputs {
    const { policy, models, count } = this.#parts
    const { autoCompact, window, side } = conversation
    const { modelLimits, writer, compressor } = models.choose(conversation.model)
    const { tokens: toolTokens, historyTools } = this.#parts.tools(modelLimits, window)
    const recoveryFooter = policy.recoveryFooter ?? (historyTools ? historyToolsFooter : undefined)
    const inputs = {
      history,
      policy: { ...policy, recoveryFooter },
      count,
      modelLimits,
      writer,
      compressor,
      systemPrompt: policy.systemPrompt ?? '',
      toolTokens,
      historyTools,
      autoCompact,
      window,
      inherited: side?.inherited,
    }
    return this.#parts.surround(inputs, conversation)
  }
}
