import { type Failure, PleatError } from 'pleat-chat/store'
import { create } from 'zustand'

/** The failure that is shown at the top of the window. */
export const useFailure = create<{ failure?: Failure }>(() => ({}))

export function dismissFailure(): void {
  useFailure.setState({ failure: undefined })
}

/** Follows an action whose control has no place of its own to show a failure, such as a menu item or a shortcut. */
export function attempt(action: Promise<unknown>): void {
  dismissFailure()
  action.catch((error: unknown) => {
    const { failure } = error instanceof PleatError ? error : new PleatError('internal', `(${String(error)})`)
    if (failure.code !== 'cancelled') useFailure.setState({ failure })
  })
}
