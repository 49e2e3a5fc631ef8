export interface ChannelListener {
  onFrame(frame: string): void
  /** A channel that reconnects calls this each time it is back. Frames may have been lost meanwhile. */
  onOpen?(): void
  onClose?(): void
}

/** Carries JSON text both ways, in order. A MessagePort, a WebSocket and a pair in one process all fit. */
export interface Channel {
  /** Holds frames until the first connection is up. After a break it may drop them: the client sends again on open. */
  send(frame: string): void
  /** Returns a function that stops listening. */
  listen(listener: ChannelListener): () => void
}
