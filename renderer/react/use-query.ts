import { useEffect, useRef, useState } from 'react'
import { type Failure, toFailure } from '../../src/failures/failure.ts'
import type { CommandInput, CommandName, CommandResult } from '../../src/protocol/commands.ts'
import { useChatState, useChatStore } from './hooks.ts'

/** What `useQuery` returns. While `stale`, the result or failure is that of the previous input. */
export interface Query<Result> {
  result?: Result
  failure?: Failure
  stale: boolean
}

/**
 * The result of a command that only reads, such as `inspect` or `search`. It runs again whenever the input or `version`
 * changes, after `delayMs` of quiet and never before the last run has answered. Without an input it does not run.
 */
export function useQuery<Name extends CommandName>(
  command: Name,
  input: CommandInput<Name> | undefined,
  { version, delayMs = 0 }: { version?: string | number; delayMs?: number } = {},
): Query<CommandResult<Name>> {
  const store = useChatStore()
  const [answer, setAnswer] = useState<{ key: string; result?: CommandResult<Name>; failure?: Failure }>()
  const key = input && JSON.stringify({ input, version })

  const lastRun = useRef<Promise<unknown>>(undefined)

  useEffect(() => {
    if (!key) return
    let current = true
    const ask = async (): Promise<unknown> =>
      current &&
      store.call(command, JSON.parse(key).input).then(
        (result) => current && setAnswer({ key, result }),
        (error: unknown) => current && setAnswer({ key, failure: toFailure(error) }),
      )
    const askNext = (): void => void (lastRun.current = lastRun.current?.then(ask) ?? ask())
    const timer = setTimeout(askNext, lastRun.current ? delayMs : 0)
    return () => {
      current = false
      clearTimeout(timer)
    }
  }, [store, command, key, delayMs])

  return key
    ? { result: answer?.result, failure: answer?.failure, stale: answer?.key !== key }
    : { stale: false }
}

/** A query about an open conversation. It also runs again when the messages, or what the model sees of them, change. */
export function useThreadQuery<Name extends CommandName>(
  command: Name,
  input: (CommandInput<Name> & { conversationId: string }) | undefined,
  delayMs?: number,
): Query<CommandResult<Name>> {
  const version = useChatState(({ threads }) => {
    const thread = input && threads[input.conversationId]
    if (!thread) return undefined
    const { branchId, length, activity, meter, context } = thread
    return [
      branchId,
      length,
      activity,
      meter.used,
      meter.limit,
      context.cutId,
      context.requestKey,
      context.pins.length,
    ].join()
  })
  return useQuery(command, version ? input : undefined, { version, delayMs })
}
