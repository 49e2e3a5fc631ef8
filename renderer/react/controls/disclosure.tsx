import { type ReactNode, useState } from 'react'

/** A `details` whose content is not rendered, and so loads nothing, until it is opened. */
export function Disclosure({
  summary,
  className = '',
  children,
}: {
  summary: ReactNode
  className?: string
  children: ReactNode
}): ReactNode {
  const [open, setOpen] = useState(false)
  return (
    <details
      className={`pleat-disclosure ${className}`}
      onToggle={(event) => {
        if (event.target === event.currentTarget) setOpen(event.currentTarget.open)
      }}
    >
      <summary>{summary}</summary>
      {open && <div className="pleat-disclosed">{children}</div>}
    </details>
  )
}
