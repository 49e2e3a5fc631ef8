import type { Channel } from '../../src/protocol/channel.ts'

/** The part of a service that a host needs. */
export interface Connectable {
  /** Serves one client. Call the result when that client is gone. */
  connect(channel: Channel): () => void
}
