import { PleatError } from '../../src/failures/failure.ts'
import { LIMITS } from '../../src/limits.ts'
import type { Channel } from '../../src/protocol/channel.ts'
import type { CommandInput, CommandName, CommandResult } from '../../src/protocol/commands.ts'
import type { EventFrame } from '../../src/protocol/events.ts'
import type { CommandFrame, ServiceFrame } from '../../src/protocol/frames.ts'

/** Runs one command of the protocol. It rejects with a `PleatError`. */
export type Call = <Name extends CommandName>(
  command: Name,
  input: CommandInput<Name>,
) => Promise<CommandResult<Name>>

interface ClientListener {
  onEvent(frame: EventFrame): void
  onOpen(): void
  onClose(): void
}

interface Pending {
  frame: string
  resolve(result: unknown): void
  reject(error: PleatError): void
}

/** Unique across windows and reloads. `randomUUID` would need a secure context, which a host may not have. */
export function newId(): string {
  return Array.from(crypto.getRandomValues(new Uint32Array(3)), (part) => part.toString(36)).join('-')
}

/** Pairs replies with commands, and sends the unanswered ones again, unchanged, after a reconnect (E4). */
export function createClient(channel: Channel, listener: ClientListener): { call: Call; dispose(): void } {
  const pending = new Map<string, Pending>()
  let disposed = false

  const stopListening = channel.listen({
    onFrame(text) {
      const frame: ServiceFrame = JSON.parse(text)
      if ('stream' in frame) return listener.onEvent(frame)
      const waiting = pending.get(frame.id)
      pending.delete(frame.id)
      if ('failure' in frame) waiting?.reject(new PleatError(frame.failure))
      else waiting?.resolve(frame.result)
    },
    onOpen() {
      for (const { frame } of Array.from(pending.values())) channel.send(frame)
      listener.onOpen()
    },
    onClose: () => listener.onClose(),
  })

  return {
    call: (command, input) =>
      new Promise((resolve, reject) => {
        if (disposed) throw new PleatError('disconnected')
        const id = newId()
        const frame = JSON.stringify({ id, command, input } satisfies CommandFrame)
        // A host hangs up on such a frame, and every reconnect would send it again.
        if (frame.length > LIMITS.frameLength) throw new PleatError('over-limit')
        pending.set(id, { frame, resolve, reject })
        channel.send(frame)
      }),
    dispose() {
      disposed = true
      stopListening()
      for (const waiting of pending.values()) waiting.reject(new PleatError('disconnected'))
      pending.clear()
    },
  }
}
