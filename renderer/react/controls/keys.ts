import type { KeyboardEvent } from 'react'

/** Whether the key belongs to an input method. Safari ends the composition first, and only code 229 tells. */
export function isComposing(event: KeyboardEvent): boolean {
  return event.nativeEvent.isComposing || event.keyCode === 229
}
