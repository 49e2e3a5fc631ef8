import type { Policy } from '../context/options.ts'
import { MAX_STAGES } from './plan/stage-room.ts'

/** How long a turn waits for the summary model, unless the host says otherwise (S4). */
const LONGEST_WAIT_MS = 5 * 60 * 1000

/** The end of a run that a turn waits on. */
export function deadlineForTurn({ compactionTimeoutMs = LONGEST_WAIT_MS }: Policy): AbortSignal {
  return timeout(compactionTimeoutMs)
}

/** Any other run ends only if the host set a limit. A redo of many stages gets that for each run's worth of them. */
export function deadlineOfHost({ compactionTimeoutMs }: Policy, maxStages: number): AbortSignal | undefined {
  return compactionTimeoutMs ? timeout(compactionTimeoutMs * Math.ceil(maxStages / MAX_STAGES)) : undefined
}

function timeout(ms: number): AbortSignal {
  return AbortSignal.timeout(Math.min(ms, 2 ** 31 - 1))
}
