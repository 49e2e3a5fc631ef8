import { X } from 'lucide-react'
import { type ReactNode, useEffect, useRef } from 'react'
import { createPortal } from 'react-dom'
import { useAttempt } from '../use-attempt.ts'
import { Button, IconButton } from './button.tsx'
import { FailureNotice } from './notice.tsx'

/** Props of `Dialog`. */
export interface DialogProps {
  title: string
  onClose: () => void
  className?: string
  children: ReactNode
}

/** A modal dialog, open for as long as it is rendered. Focus starts at `data-autofocus` or the submit button, and returns on close. */
export function Dialog({ title, onClose, className = '', children }: DialogProps): ReactNode {
  const element = useRef<HTMLDialogElement>(null)
  useEffect(() => {
    const dialog = element.current
    const opener = document.activeElement
    dialog?.showModal()
    const start =
      dialog?.querySelector<HTMLElement>('[data-autofocus]') ?? dialog?.querySelector('[type=submit]')
    start?.focus()
    return () => {
      dialog?.close()
      if (opener instanceof HTMLElement && document.activeElement === document.body) opener.focus()
    }
  }, [])

  return createPortal(
    <dialog
      ref={element}
      className={`pleat pleat-dialog ${className}`}
      aria-label={title}
      onCancel={(event) => {
        // A file picker that is dismissed sends the same event.
        if (event.target === event.currentTarget) onClose()
      }}
    >
      <div className="pleat-dialog-head">
        <h2>{title}</h2>
        <IconButton icon={X} label="Close" onClick={onClose} />
      </div>
      <div className="pleat-dialog-body">{children}</div>
    </dialog>,
    document.body,
  )
}

/** Asks before something that cannot be undone. `action` names the button; a failure is shown in the dialog. */
export function ConfirmDialog({
  action,
  onConfirm,
  children,
  ...dialog
}: DialogProps & { action: string; onConfirm: () => Promise<unknown> }): ReactNode {
  const { run, pending, failure } = useAttempt()
  return (
    <Dialog {...dialog}>
      <div className="pleat-stack">{children}</div>
      <FailureNotice failure={failure} />
      <div className="pleat-buttons" data-end>
        <Button data-autofocus onClick={dialog.onClose}>
          Cancel
        </Button>
        <Button kind="danger" disabled={pending} onClick={() => run(() => onConfirm().then(dialog.onClose))}>
          {action}
        </Button>
      </div>
    </Dialog>
  )
}
