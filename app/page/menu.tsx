import { Ellipsis } from 'lucide-react'
import { IconButton } from 'pleat-chat/react'
import { DropdownMenu } from 'radix-ui'
import { type ReactNode, useState } from 'react'

/** A button with three dots that opens a list of actions, named by their keys. `onDelete` adds a last one, in red. */
export function Menu({
  label,
  actions,
  onDelete,
}: {
  label: string
  actions: Record<string, () => void>
  onDelete: () => void
}): ReactNode {
  const [trigger, setTrigger] = useState<HTMLElement | null>(null)

  function select(action: () => void): void {
    // A dialog gives the focus back to where it was, and the item will be gone by then. So will the dots in the sidebar.
    const place = trigger?.closest('.entry')?.querySelector<HTMLElement>('.nav-item') ?? trigger
    place?.focus()
    action()
  }

  return (
    <DropdownMenu.Root modal={false}>
      <DropdownMenu.Trigger asChild ref={setTrigger}>
        <IconButton icon={Ellipsis} label={label} />
      </DropdownMenu.Trigger>
      {/* In a landmark, and outside the list, which would clip it. */}
      <DropdownMenu.Portal container={trigger?.closest('nav, main')}>
        <DropdownMenu.Content className="menu" align="end" sideOffset={4} collisionPadding={8}>
          {Object.entries(actions).map(([name, action]) => (
            <DropdownMenu.Item key={name} onSelect={() => select(action)}>
              {name}
            </DropdownMenu.Item>
          ))}
          <DropdownMenu.Item data-danger onSelect={() => select(onDelete)}>
            Delete…
          </DropdownMenu.Item>
        </DropdownMenu.Content>
      </DropdownMenu.Portal>
    </DropdownMenu.Root>
  )
}
