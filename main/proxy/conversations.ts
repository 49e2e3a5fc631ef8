import { randomUUID } from 'node:crypto'
import { LRUCache } from 'lru-cache'
import type { CompactorEvent } from '../../src/compaction/compactor.ts'
import { resolvePolicy } from '../../src/context/options.ts'
import { type ConversationSetup, HostConversation } from '../../src/headless/host-conversation.ts'
import type { CompactorState } from '../../src/headless/state.ts'
import { endOf } from '../../src/history/ranges.ts'
import { chatCompletions } from '../../src/messages/chat-completions.ts'
import type { Fields } from '../../src/messages/fields.ts'
import type { TokenCounter } from '../../src/text/counter.ts'
import { type Chain, chainOf } from './chain.ts'
import type { ClientModels } from './client-models.ts'
import type { End, SavedStates } from './saved-states.ts'

/** The requests that are held in memory, together. It is more than the largest one. */
const MOST_LIVE_BYTES = 300 * 2 ** 20

interface Live {
  id: string
  conversation: HostConversation
  /** That of its last request. */
  chain: Chain
}

/** Recognises each request's conversation, by the client's key and the chain of its messages. */
export class Conversations {
  readonly #saved: SavedStates
  readonly #count: TokenCounter
  readonly #log: (line: string) => void
  /** By their tips. */
  readonly #live = new LRUCache<string, Live>({
    ttl: 30 * 60_000,
    ttlAutopurge: true,
    max: 50,
    maxSize: MOST_LIVE_BYTES,
  })
  #closed = false
  #cannotSave = false

  constructor(saved: SavedStates, count: TokenCounter, log: (line: string) => void) {
    this.#saved = saved
    this.#count = count
    this.#log = log
  }

  /** A request that does not go on from where a conversation stood is a new one, which starts from any saved summaries of its messages. */
  find(client: string, messages: readonly Fields[], bytes: number, models: ClientModels): HostConversation {
    const earlier = Array.from(this.#live.values(), (live) => live.chain)
    const chain = chainOf(client, messages, earlier)
    const live = chain.lately.map((hash) => this.#live.get(hash)).find(Boolean) ?? this.#open(chain, models)
    Object.assign(live.conversation.setup, { chat: models.chat, options: models })
    this.#live.delete(live.chain.tip)
    live.chain = chain
    this.#live.set(chain.tip, live, { size: bytes })
    return live.conversation
  }

  close(): void {
    this.#closed = true
    for (const { conversation } of this.#live.values()) conversation.jobs.cancelSummary()
  }

  #open(chain: Chain, models: ClientModels): Live {
    const id = randomUUID()
    const setup: ConversationSetup = {
      chat: models.chat,
      options: models,
      policy: resolvePolicy({}),
      format: chatCompletions,
      identify: () => ({}),
      state: this.#saved.find(chain.hashes),
      onState: (state) => this.#save(live, state),
      onEvent: (event) => this.#report(id, event),
    }
    const live = { id, chain, conversation: new HostConversation(setup, this.#count) }
    return live
  }

  #save({ id, conversation, chain }: Live, state: CompactorState): void {
    if (this.#closed || state.version !== 2 || state.checkpoints.length === 0) return
    const ends = state.checkpoints.map(({ folded }): End => {
      const at = conversation.followed.transcript.origins[endOf(folded) - 1]!.source!.message
      return [at, chain.hashes[at] ?? '']
    })
    try {
      this.#saved.save(id, state, ends)
      this.#cannotSave = false
    } catch (error) {
      if (!this.#cannotSave)
        this.#log(`Summaries cannot be saved, and will be written again: ${(error as Error).message}`)
      this.#cannotSave = true
    }
  }

  /** A provider's own words can quote the conversation, so a failure is given by its code. */
  #report(id: string, event: CompactorEvent): void {
    const name = `Conversation ${id.slice(0, 8)}`
    if (event.type === 'maintenance' && event.status.status === 'failed')
      this.#log(`${name}: a summary failed (${event.status.failure.code}) and will be tried again.`)
    if (event.type !== 'compaction') return
    const { status, tokensBefore, tokensAfter, foldedItems, newCards, author, failure } = event.progress
    if (status === 'failed') this.#log(`${name}: compaction failed (${failure?.code}).`)
    if (status !== 'completed') return
    const work = `${foldedItems} messages folded${author === 'quick' ? ' by the quick summary' : ''}, ${newCards} cut down`
    this.#log(`${name}: compacted ${tokensBefore} tokens to ${tokensAfter}; ${work}.`)
  }
}
