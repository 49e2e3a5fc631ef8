import type { ComponentProps, ComponentType, ReactNode } from 'react'

/** Props of `Button`. */
export interface ButtonProps extends ComponentProps<'button'> {
  kind?: 'primary' | 'danger' | 'link'
  /** For a button that another replaces once it is pressed: the second half of a double click would land on that one. */
  singleClick?: boolean
}

/** A button that keeps the keyboard's focus while it is `disabled`, as the browser's own does not. */
export function Button({ kind, singleClick, disabled, onClick, ...button }: ButtonProps): ReactNode {
  return (
    <button
      type="button"
      className={kind === 'link' ? 'pleat-link' : 'pleat-button'}
      data-kind={kind}
      aria-disabled={disabled}
      onClick={(event) => {
        if (disabled || (singleClick && event.detail > 1)) event.preventDefault()
        else onClick?.(event)
      }}
      {...button}
    />
  )
}

/** A button that shows only an icon. `label` is its name and its tooltip. */
export function IconButton({
  icon: Icon,
  label,
  ...button
}: { icon: ComponentType<{ size: number }>; label: string } & ButtonProps): ReactNode {
  return (
    <Button className="pleat-icon-button" aria-label={label} title={label} {...button}>
      <Icon size={16} />
    </Button>
  )
}
