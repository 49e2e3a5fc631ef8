import { LRUCache } from 'lru-cache'
import type { core } from 'zod/mini'
import { PleatError, toFailure } from '../failures/failure.ts'
import { type CommandName, commands, type Handlers } from '../protocol/commands.ts'

/** Commands that would do their work a second time if they were sent again after a restart. Their results are stored. */
const RUN_ONCE: ReadonlySet<CommandName> = new Set([
  'createConversation',
  'startSide',
  'continueConversation',
  'createProject',
  'pinToProject',
  'send',
  'withdraw',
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
  'listProjects',
  'search',
  'searchTitles',
  'find',
  'backup',
  'export',
  'stats',
  'close',
])

const READING: ReadonlySet<CommandName> = new Set([
  ...NEVER_COUNT,
  'open',
  'loadPage',
  'readItem',
  'previewDeletion',
  'readImage',
  'readAttachment',
  'downloadAttachment',
  'getCompaction',
  'listWorks',
  'readWork',
  'inspect',
])

export type Dispatch = (command: string, input: unknown, commandId?: string) => Promise<unknown>

/** The results of commands that must not run twice, by the command's id. */
export interface Receipts {
  find(commandId: string): { result: unknown } | undefined
  save(commandId: string, result?: unknown): void
}

interface DispatchParts {
  /** A command without a handler is refused. */
  handlers: Partial<Handlers>
  receipts?: Receipts
  readOnly?: boolean
  /** Undefined once the tokenizer is there, so that commands then start in the order they came. */
  loadingCounter?(): Promise<unknown> | undefined
  isClosed?(): boolean
}

/** Checks a command and runs it: once for each id, however often it arrives (E4). */
export function createDispatch(parts: DispatchParts): Dispatch {
  const { handlers, receipts } = parts
  const running = new Map<string, Promise<unknown>>()
  const ended = new LRUCache<string, Promise<unknown>>({ max: 200 })

  async function run(name: CommandName, input: unknown, commandId: string | undefined): Promise<unknown> {
    if (parts.readOnly && !READING.has(name))
      throw new PleatError('invalid-input', 'This service was opened read-only.')
    const parsed = commands[name].safeParse(input)
    if (!parsed.success) throw invalid(name, parsed.error.issues[0]!)
    const once = receipts && commandId !== undefined && RUN_ONCE.has(name)
    const receipt = once ? receipts.find(commandId) : undefined
    if (receipt) return receipt.result

    const loading = NEVER_COUNT.has(name) ? undefined : parts.loadingCounter?.()
    if (loading) await loading
    const handler = handlers[name] as (input: unknown, commandId?: string) => unknown
    const result = await handler(parsed.data, commandId)
    // A handler may have stored the receipt itself, in one transaction with its work.
    if (once && !parts.isClosed?.() && !receipts.find(commandId)) receipts.save(commandId, result)
    return result
  }

  return async (command, input, commandId) => {
    if (parts.isClosed?.()) throw new PleatError('disconnected')
    if (!Object.hasOwn(commands, command) || !Object.hasOwn(handlers, command))
      throw new PleatError('invalid-input', `There is no command "${command.slice(0, 50)}".`)
    const name = command as CommandName
    const start = (): Promise<unknown> =>
      run(name, input, commandId).catch((error: unknown) => {
        throw error instanceof PleatError ? error : new PleatError(toFailure(error))
      })
    if (commandId === undefined || READING.has(name)) return start()
    const result = running.get(commandId) ?? ended.get(commandId) ?? start()
    running.set(commandId, result)
    const end = (): void => {
      running.delete(commandId)
      ended.set(commandId, result)
    }
    result.then(end, end)
    return result
  }
}

function invalid(command: string, issue: core.$ZodIssue): PleatError {
  const field = issue.path.map(String).join('.') || 'input'
  if (issue.code === 'unrecognized_keys') {
    const unknown = [...issue.path, issue.keys[0]!.slice(0, 50)].join('.')
    return new PleatError('invalid-input', `${command} has no field "${unknown}".`)
  }
  if (issue.code === 'too_big' && ['string', 'array'].includes(issue.origin))
    return new PleatError('over-limit', `The ${field} may be at most ${issue.maximum} long.`)
  return new PleatError('invalid-input', `Check "${field}" of ${command}${expectation(issue)}.`)
}

function expectation(issue: core.$ZodIssue): string {
  if (issue.code === 'invalid_type') return `: expected ${issue.expected}`
  if (issue.code === 'invalid_value') return `: expected one of ${issue.values.join(', ')}`
  return issue.code === 'too_big' ? `: expected at most ${issue.maximum}` : ''
}
