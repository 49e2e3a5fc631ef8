import { useEffect, useEffectEvent } from 'react'
import type { Commands } from './commands.tsx'

const ON_APPLE = /Mac|iPad/.test(navigator.userAgent)
const TAKES_TEXT = 'input, textarea, select, [role=menu]'

export function describeKeys(keys: string): string {
  return keys
    .replace('Mod+', ON_APPLE ? '⌘' : 'Ctrl+')
    .replace('ArrowUp', '↑')
    .replace('ArrowDown', '↓')
}

/** The keys as a command names them, in any layout: Ctrl+Л on a Russian one is Ctrl+K, and a German `;` needs Shift. */
function keysOf({ key, code, metaKey, ctrlKey, altKey, shiftKey }: KeyboardEvent): string {
  const latin = /^[ -~]+$/.test(key)
    ? key
    : code.replace('Key', '').replace('Period', '.').replace('Comma', ',').replace('Semicolon', ';')
  return [
    (ON_APPLE ? metaKey : ctrlKey) && 'Mod',
    altKey && 'Alt',
    shiftKey && /^\w/.test(latin) && 'Shift',
    latin,
  ]
    .filter(Boolean)
    .join('+')
}

/** What is typed outside any field goes to the nearest message box. A space still presses a button, or scrolls. */
function sendTypingToComposer({ key, metaKey, ctrlKey, altKey }: KeyboardEvent): void {
  const focused = document.activeElement
  if (!/^\S$/u.test(key) || metaKey || ctrlKey || altKey || focused?.closest(TAKES_TEXT)) return
  const area = focused?.closest('aside:has(.pleat-composer)') ?? document
  area.querySelector<HTMLElement>('.pleat-composer textarea')?.focus()
}

export function useShortcuts(commands: Commands): void {
  const onKeyDown = useEffectEvent((event: KeyboardEvent) => {
    // A browser that fills in a form sends this event with no key.
    if (!event.key || event.isComposing || document.querySelector('dialog[open]')) return
    const pressed = keysOf(event).toLowerCase()
    const command = Object.values(commands).find(({ keys }) => keys?.toLowerCase() === pressed)
    if (!command) return sendTypingToComposer(event)
    event.preventDefault()
    command.run()
  })
  useEffect(() => {
    addEventListener('keydown', onKeyDown)
    return () => removeEventListener('keydown', onKeyDown)
  }, [])
}
