import type { Channel } from 'pleat-chat'
import { createChannelPair } from 'pleat-chat/testing'
import type { Dice } from './dice.ts'

/** A connection that repeats commands, and repeats, loses and delays events. */
export function faultyChannel(dice: Dice) {
  const pair = createChannelPair()
  const withheld = new Map<string, string[]>()
  const service: Channel = {
    listen: (listener) => pair.service.listen(listener),
    send(frame) {
      const { stream } = JSON.parse(frame)
      if (stream && dice.chance(0.04))
        return void withheld.set(stream, [...(withheld.get(stream) ?? []), frame])
      pair.service.send(frame)
      if (!stream) return
      if (dice.chance(0.05)) pair.service.send(frame)
      // A later event shows the gap, so what was withheld can now be lost for good, or arrive late.
      for (const late of withheld.get(stream) ?? []) if (dice.chance(0.5)) pair.service.send(late)
      withheld.delete(stream)
    },
  }
  const client: Channel = {
    listen: (listener) => pair.client.listen(listener),
    send(frame) {
      pair.client.send(frame)
      if (dice.chance(0.1)) pair.client.send(frame)
    },
  }
  return {
    ...pair,
    client,
    service,
    /** The loss of a stream's very last event cannot be noticed, so that one is only late. */
    flush() {
      for (const frames of withheld.values()) pair.service.send(frames.at(-1)!)
      withheld.clear()
    },
  }
}
