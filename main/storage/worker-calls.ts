import type { MessagePort } from 'node:worker_threads'
import { type Failure, PleatError } from '../../src/failures/failure.ts'

export type Functions = Record<string, (...args: never[]) => unknown>

type Message =
  | { id: number; name: string; args: never[] }
  | { id: number; result?: unknown; error?: unknown; failure?: Failure; failed: boolean }

/** Serves `functions` on a port, and returns the way to call those at its other end. */
export function connectCalls(
  port: MessagePort,
  functions: Functions,
): (name: string, ...args: unknown[]) => Promise<unknown> {
  const waiting = new Map<number, PromiseWithResolvers<unknown>>()
  let lastId = 0

  async function answer(id: number, name: string, args: never[]): Promise<void> {
    try {
      port.postMessage({ id, failed: false, result: await functions[name]!(...args) })
    } catch (error) {
      // A copy of an error loses its class and its fields.
      const fault = error instanceof PleatError ? { failure: error.failure } : { error }
      port.postMessage({ id, failed: true, ...fault })
    }
  }

  port.on('message', (message: Message) => {
    if ('name' in message) return void answer(message.id, message.name, message.args)
    const call = waiting.get(message.id)!
    waiting.delete(message.id)
    if (!message.failed) call.resolve(message.result)
    else call.reject(message.failure ? new PleatError(message.failure) : message.error)
  })
  port.on('close', () => {
    for (const call of waiting.values()) call.reject(new PleatError('interrupted'))
  })

  return (name, ...args) => {
    const call = Promise.withResolvers<unknown>()
    waiting.set(++lastId, call)
    port.postMessage({ id: lastId, name, args })
    return call.promise
  }
}
