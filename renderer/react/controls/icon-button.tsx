import type { ComponentProps, ComponentType, ReactNode } from 'react'

/** A button that shows only an icon. `label` is its name and its tooltip. */
export function IconButton({
  icon: Icon,
  label,
  ...button
}: { icon: ComponentType<{ size: number }>; label: string } & ComponentProps<'button'>): ReactNode {
  return (
    <button type="button" className="pleat-icon-button" aria-label={label} title={label} {...button}>
      <Icon size={16} />
    </button>
  )
}
