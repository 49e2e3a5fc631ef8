import { classifyError } from '../failures/classify.ts'
import { type Failure, failure, toFailure } from '../failures/failure.ts'

/** Why work that was given `signal` threw. */
export function failureOf(error: unknown, signal: AbortSignal): Failure {
  if (signal.aborted) return failure('cancelled')
  return error instanceof DOMException ? classifyError(error).failure : toFailure(error)
}
