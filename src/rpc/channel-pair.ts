import type { Channel, ChannelListener } from '../protocol/channel.ts'

/** Two ends of a connection in one process. A test can break and mend it. */
export interface ChannelPair {
  /** Give this to `createChatStore`. */
  client: Channel
  /** Give this to `service.connect`. */
  service: Channel
  /** Frames on their way, and those sent until `reconnect`, are lost. */
  disconnect(): void
  reconnect(): void
}

/** Frames arrive in order and never in the same tick, as over a real channel. */
export function createChannelPair(): ChannelPair {
  const ends = [new Set<ChannelListener>(), new Set<ChannelListener>()] as const
  let connection: object | undefined = {}

  const end = (own: Set<ChannelListener>, other: Set<ChannelListener>): Channel => ({
    send(frame) {
      const sentOn = connection
      queueMicrotask(() => {
        if (sentOn && sentOn === connection) for (const listener of other) listener.onFrame(frame)
      })
    },
    listen(listener) {
      own.add(listener)
      return () => void own.delete(listener)
    },
  })

  return {
    client: end(ends[0], ends[1]),
    service: end(ends[1], ends[0]),
    disconnect() {
      connection = undefined
      for (const listener of ends[0]) listener.onClose?.()
    },
    reconnect() {
      connection = {}
      for (const listener of ends[0]) listener.onOpen?.()
    },
  }
}
