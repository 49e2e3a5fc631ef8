import { useEffect, useState } from 'react'
import { type Failure, toFailure } from '../../src/failures/failure.ts'
import type { CommandInput, CommandName, CommandResult } from '../../src/protocol/commands.ts'
import { useChatStore } from './hooks.ts'

/** What `useQuery` returns. While `stale`, the result or failure is that of the previous input. */
export interface Query<Result> {
  result?: Result
  failure?: Failure
  stale: boolean
}

/**
 * The result of a command that only reads, such as `inspect` or `search`. It runs again, after `delayMs` of quiet,
 * whenever the input or `version` changes. Without an input it does not run.
 */
export function useQuery<Name extends CommandName>(
  command: Name,
  input: CommandInput<Name> | undefined,
  { version, delayMs = 0 }: { version?: string | number; delayMs?: number } = {},
): Query<CommandResult<Name>> {
  const store = useChatStore()
  const [answer, setAnswer] = useState<{ key: string; result?: CommandResult<Name>; failure?: Failure }>()
  const key = input && JSON.stringify({ input, version })

  useEffect(() => {
    if (!key) return
    let current = true
    const timer = setTimeout(() => {
      store.call(command, JSON.parse(key).input).then(
        (result) => current && setAnswer({ key, result }),
        (error: unknown) => current && setAnswer({ key, failure: toFailure(error) }),
      )
    }, delayMs)
    return () => {
      current = false
      clearTimeout(timer)
    }
  }, [store, command, key, delayMs])

  return key
    ? { result: answer?.result, failure: answer?.failure, stale: answer?.key !== key }
    : { stale: false }
}
