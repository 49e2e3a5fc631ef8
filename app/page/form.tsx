import { Button, Dialog, FailureNotice, useAttempt } from 'pleat-chat/react'
import type { ComponentProps, ReactNode } from 'react'
import { closeDialog } from './view.ts'

/** Gives the value of a form's field, trimmed, by name. */
export type FieldReader = (name: string) => string

function fieldsOf(form: HTMLFormElement): FieldReader {
  const data = new FormData(form)
  return (name) => {
    const value = data.get(name)
    return typeof value === 'string' ? value.trim() : ''
  }
}

interface FormProps {
  /** The name of the button that submits it. */
  action: string
  onSubmit: (field: FieldReader) => Promise<unknown>
  onCancel?: () => void
  onChange?: () => void
  disabled?: boolean
  /** Shown beside the buttons: `working` while it is being submitted, and otherwise `status`. */
  status?: ReactNode
  working?: string
  /** Further buttons, by name, each with what it does in place of `onSubmit`. */
  alternatives?: Record<string, FormProps['onSubmit']>
  children: ReactNode
}

/** Fields with their buttons. If submitting fails, it says why and keeps what was entered. */
export function Form({
  action,
  onSubmit,
  onCancel,
  onChange,
  disabled,
  status,
  working,
  alternatives = {},
  children,
}: FormProps): ReactNode {
  const { run, pending, failure, dismiss } = useAttempt()
  return (
    <form
      className="pleat-stack"
      onChange={() => {
        dismiss()
        onChange?.()
      }}
      onSubmit={(event) => {
        event.preventDefault()
        run(() => onSubmit(fieldsOf(event.currentTarget)))
      }}
    >
      {children}
      <FailureNotice failure={failure} />
      <div className="pleat-buttons" data-end>
        <span className="pleat-quiet form-status" role="status">
          {(pending && working) || status}
        </span>
        {onCancel && <Button onClick={onCancel}>Cancel</Button>}
        {Object.entries(alternatives).map(([name, alternative]) => (
          <Button
            key={name}
            disabled={pending}
            onClick={({ currentTarget: { form } }) =>
              form?.reportValidity() && run(() => alternative(fieldsOf(form)))
            }
          >
            {name}
          </Button>
        ))}
        <Button type="submit" kind="primary" disabled={pending || disabled}>
          {action}
        </Button>
      </div>
    </form>
  )
}

/** A dialog that holds one form, and closes once that has been submitted. */
export function FormDialog({
  title,
  onClose = closeDialog,
  onSubmit,
  ...form
}: FormProps & { title: string; onClose?: () => void }): ReactNode {
  return (
    <Dialog title={title} onClose={onClose}>
      <Form {...form} onSubmit={(field) => onSubmit(field).then(onClose)} onCancel={onClose} />
    </Dialog>
  )
}

export function Field({
  label,
  hint,
  ...input
}: ComponentProps<'input'> & { label: string; hint?: string }): ReactNode {
  return (
    <label className="pleat-field">
      {label}
      <input className="pleat-input" autoComplete="off" spellCheck={false} {...input} />
      {hint && <span className="pleat-quiet">{hint}</span>}
    </label>
  )
}

/** A checkbox, or with `type` a radio button, labelled by `children`. */
export function Check({ children, ...input }: ComponentProps<'input'>): ReactNode {
  return (
    <label className="pleat-check">
      <input type="checkbox" {...input} />
      {children}
    </label>
  )
}
