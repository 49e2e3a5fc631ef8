import type { ComponentProps, ReactNode } from 'react'

/** A form that hands over its fields, trimmed, by name. */
export function Form({
  onSubmit,
  ...form
}: Omit<ComponentProps<'form'>, 'onSubmit'> & {
  onSubmit: (field: (name: string) => string, button?: string) => void
}): ReactNode {
  return (
    <form
      className="pleat-stack"
      {...form}
      onSubmit={(event) => {
        event.preventDefault()
        const data = new FormData(event.currentTarget)
        const field = (name: string): string => {
          const value = data.get(name)
          return typeof value === 'string' ? value.trim() : ''
        }
        onSubmit(field, event.nativeEvent.submitter?.getAttribute('name') ?? undefined)
      }}
    />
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
