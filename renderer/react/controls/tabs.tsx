import { type KeyboardEvent, type ReactNode, useId, useState } from 'react'

/** Shows one of `panels` at a time, under tabs named by their keys. */
export function Tabs({ label, panels }: { label: string; panels: Record<string, ReactNode> }): ReactNode {
  const id = useId()
  const names = Object.keys(panels)
  const [shown, setShown] = useState(0)

  function onKeyDown(event: KeyboardEvent<HTMLElement>): void {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key]
    if (!step) return
    const next = (shown + step + names.length) % names.length
    setShown(next)
    event.currentTarget.querySelectorAll('button')[next]?.focus()
  }

  return (
    <div className="pleat-tabs">
      <div role="tablist" aria-label={label} onKeyDown={onKeyDown}>
        {names.map((name, index) => (
          <button
            key={index}
            type="button"
            role="tab"
            id={`${id}-${index}`}
            aria-selected={index === shown}
            tabIndex={index === shown ? 0 : -1}
            onClick={() => setShown(index)}
          >
            {name}
          </button>
        ))}
      </div>
      <div
        key={shown}
        role="tabpanel"
        aria-labelledby={`${id}-${shown}`}
        tabIndex={0}
        className="pleat-stack"
      >
        {Object.values(panels)[shown]}
      </div>
    </div>
  )
}
