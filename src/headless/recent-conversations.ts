// A stateless server makes a new compactor for each request. Without what the last one left here, it would count and
// index the whole conversation again, and repeat a summary that is still being written or came too late to be saved.
import { LRUCache } from 'lru-cache'
import { SharedWork } from '../compaction/shared-work.ts'
import type { TokenCounter } from '../text/counter.ts'
import type { Records } from './state.ts'
import type { Transcript } from './transcript.ts'

/** What the last compactor of a conversation left for the next. All of it is checked against the messages. */
interface RecentConversation {
  transcript: Transcript
  /** The host's own counter, if it counted the transcript. */
  countTokens: TokenCounter | undefined
  summaries: Pick<Records, 'checkpoints' | 'digests'>
  shared: SharedWork
}

const EXPIRY = { ttl: 30 * 60_000, ttlAutopurge: true }

/** By the key in the conversation's state. */
export const recentConversations = new LRUCache<string, RecentConversation>({
  ...EXPIRY,
  max: 1000,
  maxSize: 64_000_000,
  sizeCalculation: ({ transcript }) => transcript.size + 1,
})

const workByWriter = new LRUCache<object, SharedWork>({ ...EXPIRY, max: 100 })

/** Requests that have no state yet have no key either. They share work if they use the very same model or summarizer. */
export function sharedWorkOf(writer: object): SharedWork {
  const shared = workByWriter.get(writer) ?? new SharedWork()
  workByWriter.set(writer, shared)
  return shared
}
