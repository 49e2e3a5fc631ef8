import { Button, ConfirmDialog } from 'pleat-chat/react'
import { type ReactNode, useState } from 'react'

/** Removes something that was set up, after `children` have said what is lost with it. */
export function RemoveButton({
  name,
  onRemove,
  children,
}: {
  name: string
  onRemove: () => Promise<unknown>
  children: ReactNode
}): ReactNode {
  const [asking, setAsking] = useState(false)
  return (
    <>
      <Button onClick={() => setAsking(true)}>Remove</Button>
      {asking && (
        <ConfirmDialog
          title={`Remove ${name}?`}
          action="Remove"
          onConfirm={onRemove}
          onClose={() => setAsking(false)}
        >
          {children}
        </ConfirmDialog>
      )}
    </>
  )
}
