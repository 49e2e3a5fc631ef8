import { LRUCache } from 'lru-cache'
import { PleatError, toFailure } from '../../src/failures/failure.ts'
import { type CommandName, commands, type Handlers } from '../../src/protocol/commands.ts'
import type { Receipts } from '../storage/receipts.ts'

/** Commands that would do their work a second time if they were simply run again. */
const RUN_ONCE: ReadonlySet<CommandName> = new Set([
  'createConversation',
  'startSide',
  'send',
  'stop',
  'retry',
  'regenerate',
  'edit',
  'compact',
  'applyPreview',
  'undoCompaction',
  'redoCompaction',
  'editSummary',
])

/** Commands that answer without the tokenizer, which a read-only service loads only on demand. */
const NEVER_COUNT: ReadonlySet<CommandName> = new Set([
  'hello',
  'listConversations',
  'search',
  'export',
  'stats',
  'close',
])

const READING: ReadonlySet<CommandName> = new Set([
  ...NEVER_COUNT,
  'open',
  'loadPage',
  'readItem',
  'readImage',
  'getCompaction',
  'inspect',
])

export type Dispatch = (command: string, input: unknown, commandId?: string) => Promise<unknown>

export interface DispatchParts {
  handlers: Handlers
  receipts: Receipts
  readOnly: boolean
  /** Undefined once the tokenizer is there, so that commands then start in the order they came. */
  loadingCounter(): Promise<unknown> | undefined
  isClosed(): boolean
}

/** Checks a command and runs it: once for each id, however often it arrives (E4). */
export function createDispatch(parts: DispatchParts): Dispatch {
  const { handlers, receipts } = parts
  const running = new Map<string, Promise<unknown>>()
  const failed = new LRUCache<string, PleatError>({ max: 200 })

  async function run(name: CommandName, input: unknown, commandId: string | undefined): Promise<unknown> {
    if (parts.readOnly && !READING.has(name))
      throw new PleatError('invalid-input', 'This service was opened read-only.')
    const parsed = commands[name].safeParse(input)
    if (!parsed.success) throw invalid(name, parsed.error.issues[0]!)
    const once = commandId !== undefined && RUN_ONCE.has(name)
    const receipt = once ? receipts.find(commandId) : undefined
    if (receipt) return receipt.result

    const loading = NEVER_COUNT.has(name) ? undefined : parts.loadingCounter()
    if (loading) await loading
    const handler = handlers[name] as (input: unknown, commandId?: string) => unknown
    const result = await handler(parsed.data, commandId)
    if (once && name !== 'send' && !parts.isClosed()) receipts.save(commandId, result)
    return result
  }

  return async (command, input, commandId) => {
    if (parts.isClosed()) throw new PleatError('disconnected')
    if (!Object.hasOwn(commands, command))
      throw new PleatError('invalid-input', `There is no command "${command.slice(0, 50)}".`)
    const name = command as CommandName
    const key = READING.has(name) ? undefined : commandId
    const earlier = key === undefined ? undefined : (running.get(key) ?? failed.get(key))
    if (earlier instanceof PleatError) throw earlier
    const result = earlier ?? run(name, input, commandId)
    if (key !== undefined) running.set(key, result)
    try {
      return await result
    } catch (error) {
      const named = error instanceof PleatError ? error : new PleatError(toFailure(error))
      if (key !== undefined) failed.set(key, named)
      throw named
    } finally {
      if (key !== undefined) running.delete(key)
    }
  }
}

function invalid(
  command: string,
  issue: { code: string; path: PropertyKey[]; maximum?: unknown; expected?: unknown },
): PleatError {
  const field = issue.path.map(String).join('.') || 'input'
  if (issue.code === 'too_big')
    return new PleatError('over-limit', `The ${field} may be at most ${String(issue.maximum)} long.`)
  const wanted = typeof issue.expected === 'string' ? `: expected ${issue.expected}` : ''
  return new PleatError('invalid-input', `Check "${field}" of ${command}${wanted}.`)
}
