import { randomUUID } from 'node:crypto'
import { LRUCache } from 'lru-cache'
import type { CompactorEvent } from '../../src/compaction/compactor.ts'
import { resolvePolicy } from '../../src/context/options.ts'
import { HostConversation } from '../../src/headless/host-conversation.ts'
import type { CompactorState } from '../../src/headless/state.ts'
import { endOf } from '../../src/history/ranges.ts'
import { chatCompletions } from '../../src/messages/chat-completions.ts'
import type { Fields } from '../../src/messages/fields.ts'
import type { TokenCounter } from '../../src/text/counter.ts'
import { type Chain, chainOf } from './chain.ts'
import type { ClientModels } from './client-models.ts'
import type { SavedStates } from './saved-states.ts'

/** The requests that are held in memory, together. It is more than the largest one. */
const MOST_LIVE_BYTES = 300 * 2 ** 20

interface Live {
  conversation: HostConversation
  /** That of its last request. */
  chain: Chain
}

/** Recognises each request's conversation, by the client's key and the chain of its messages. */
export class Conversations {
  readonly #saved: SavedStates
  readonly #count: TokenCounter
  readonly #log: (line: string) => void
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

  /** A request that does not go on from where a conversation stood is a branch, and starts from that one's summaries. */
  find(client: string, messages: readonly Fields[], bytes: number, models: ClientModels): HostConversation {
    const earlier = Array.from(this.#live.values(), (live) => live.chain)
    const chain = chainOf(client, messages, earlier)
    const found = this.#saved.find(chain.hashes)
    const known = found && this.#live.get(found.id)
    const goesOn = found && chain.hashes.includes(known?.chain.tip ?? found.tip)
    const id = goesOn ? found.id : randomUUID()
    const start = (): CompactorState | undefined =>
      known?.conversation.state() ?? (found && this.#saved.read(found.id))
    const conversation = goesOn && known ? known.conversation : this.#open(id, models, start(), !goesOn)
    Object.assign(conversation.setup, setupFor(models))
    this.#live.set(id, { conversation, chain }, { size: bytes })
    return conversation
  }

  close(): void {
    this.#closed = true
    for (const { conversation } of this.#live.values()) conversation.jobs.cancelSummary()
  }

  #open(
    id: string,
    models: ClientModels,
    state: CompactorState | undefined,
    branchesOff: boolean,
  ): HostConversation {
    const setup = {
      ...setupFor(models),
      policy: resolvePolicy({}),
      format: chatCompletions,
      identify: () => ({}),
      state,
      branchesOff,
      onState: (next: CompactorState) => this.#save(id, next),
      onEvent: (event: CompactorEvent) => this.#report(id, event),
    }
    return new HostConversation(setup, this.#count)
  }

  #save(id: string, state: CompactorState): void {
    const live = this.#live.peek(id)
    if (!live || this.#closed || state.version !== 2) return
    const { chain, conversation } = live
    const { origins } = conversation.followed.transcript
    // After an edit, the conversation is found by the last message that a summary stands for.
    const ends = state.checkpoints
      .map(({ folded }) => origins[endOf(folded) - 1]?.source?.message ?? -1)
      .toSorted((a, b) => a - b)
      .flatMap((message) => chain.hashes[message] ?? [])
    try {
      this.#saved.save({ id, tip: chain.tip, state }, ends)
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

function setupFor({ chat, summaryModel }: ClientModels) {
  return { chat, options: { summaryModel }, summarizesAfterReply: chat.concurrency !== 'parallel' }
}
