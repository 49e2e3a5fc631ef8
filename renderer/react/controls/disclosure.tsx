import { type ReactNode, useState } from 'react'

/** Long enough for content that has to be fetched. */
const SETTLE_MS = 800

/** Brings what was just opened into view: at the foot of a thread, it would otherwise open out of sight. */
function revealOnOpen(content: HTMLElement | null): (() => void) | undefined {
  const details = content?.parentElement
  if (!details) return undefined
  const reveal = (): void => {
    const room = details.closest('.pleat-scroller, [role=tabpanel]')?.clientHeight ?? innerHeight
    details.scrollIntoView({ block: details.offsetHeight > room ? 'start' : 'nearest' })
  }
  const observer = new ResizeObserver(() => requestAnimationFrame(reveal))
  observer.observe(details)
  setTimeout(() => observer.disconnect(), SETTLE_MS)
  return () => observer.disconnect()
}

/** A `details` whose content is not rendered, and so loads nothing, until it is opened. */
export function Disclosure({
  summary,
  className = '',
  sought = false,
  children,
}: {
  summary: ReactNode
  className?: string
  /** A search leads into it, so it opens by itself. */
  sought?: boolean
  children: ReactNode
}): ReactNode {
  const [open, setOpen] = useState(false)
  const [clicked, setClicked] = useState(false)
  return (
    <details
      open={open || sought}
      className={`pleat-disclosure ${className}`}
      onToggle={(event) => {
        if (event.target === event.currentTarget) setOpen(event.currentTarget.open)
      }}
    >
      <summary onClick={() => setClicked(true)}>{summary}</summary>
      {open && (
        <div ref={clicked ? revealOnOpen : undefined} className="pleat-disclosed">
          {children}
        </div>
      )}
    </details>
  )
}
