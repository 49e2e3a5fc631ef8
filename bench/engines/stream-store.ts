import type { PlainMessage } from '../harness/corpus.ts'

/** A page's store that holds a history and a reply that has begun. */
interface StreamStore {
  /** Does the server's part. The result delivers the deltas, and resolves once the store holds them all. */
  prepare(deltas: readonly string[]): () => Promise<void>
  /** The reply so far, as a subscriber last read it. */
  seen(): string
}

export type OpenStreamStore = (history: PlainMessage[]) => Promise<StreamStore>
