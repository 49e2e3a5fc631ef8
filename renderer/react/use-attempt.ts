import { useCallback, useState } from 'react'
import { type Failure, toFailure } from '../../src/failures/failure.ts'

/** What `useAttempt` returns. */
export interface Attempt {
  /** Runs the action. It never throws: a failure other than the user's own cancel lands in `failure`. */
  run: (action: () => Promise<unknown>) => void
  pending: boolean
  failure: Failure | undefined
  dismiss: () => void
}

/** Tracks an action that the user started, so that a control can show that it runs or why it failed. */
export function useAttempt(): Attempt {
  const [running, setRunning] = useState(0)
  const [failure, setFailure] = useState<Failure>()
  const dismiss = useCallback(() => setFailure(undefined), [])
  const run = useCallback((action: () => Promise<unknown>) => {
    setFailure(undefined)
    setRunning((count) => count + 1)
    action()
      .catch((error: unknown) => {
        const cause = toFailure(error)
        if (cause.code !== 'cancelled') setFailure(cause)
      })
      .finally(() => setRunning((count) => count - 1))
  }, [])
  return { run, pending: running > 0, failure, dismiss }
}
