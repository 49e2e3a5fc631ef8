import type { ModelMessage } from 'ai'
import { ArrayHistory } from '../history/array-history.ts'
import type { AssistantItem, MessageDraft } from '../history/item.ts'
import { createPacer } from '../pace.ts'
import type { TokenCounter } from '../text/counter.ts'
import { countMessagePaced } from '../history/count-message.ts'
import { type HostItem, hostItemsOf } from './host-messages.ts'

/** A history that follows a host's own list of messages. An item is identified by its position and content. */
export class HostConversation {
  history = new ArrayHistory()
  #items: HostItem[] = []

  originalOf(itemId: string): HostItem | undefined {
    return this.#items[Number.parseInt(itemId)]
  }

  /** Whether these messages only add to what is known. Otherwise `follow` starts a new history. */
  continues(messages: readonly ModelMessage[]): boolean {
    const items = messages.flatMap(hostItemsOf)
    const known = this.history.read(0, this.history.length)
    return known.length > 0 && known.every(({ id }, seq) => id === `${seq}:${items[seq]?.hash}`)
  }

  /** `origin` describes the request that new replies answered. */
  async follow(
    messages: readonly ModelMessage[],
    fresh: boolean,
    count: TokenCounter,
    origin: Omit<NonNullable<AssistantItem['origin']>, 'reasoningTokens'>,
  ): Promise<void> {
    if (fresh) this.history = new ArrayHistory()
    this.#items = messages.flatMap(hostItemsOf)
    const pace = createPacer()
    for (const { draft, hash } of this.#items.slice(this.history.length)) {
      const tokens = await countMessagePaced(draft, count)
      this.history.append({ ...signed(draft, origin, count), id: `${this.history.length}:${hash}`, tokens })
      await pace()
    }
  }
}

function signed(
  draft: MessageDraft,
  origin: { modelKey: string; prefix: string },
  count: TokenCounter,
): MessageDraft {
  if (draft.role !== 'assistant') return draft
  const reasoningTokens = (draft.reasoning ?? []).reduce((sum, part) => sum + count(part.text), 0)
  return { ...draft, origin: { ...origin, reasoningTokens } }
}
