import { Ellipsis } from 'lucide-react'
import { IconButton } from 'pleat-chat/react'
import { DropdownMenu } from 'radix-ui'
import { type ReactNode, useState } from 'react'

export const MenuItem = DropdownMenu.Item

/** A button with three dots that opens `MenuItem`s. */
export function Menu({ label, children }: { label: string; children: ReactNode }): ReactNode {
  const [trigger, setTrigger] = useState<HTMLElement | null>(null)
  return (
    <DropdownMenu.Root modal={false}>
      <DropdownMenu.Trigger asChild ref={setTrigger}>
        <IconButton icon={Ellipsis} label={label} />
      </DropdownMenu.Trigger>
      {/* In a landmark, and outside the list, which would clip it. */}
      <DropdownMenu.Portal container={trigger?.closest('nav, main')}>
        <DropdownMenu.Content className="menu" align="end" sideOffset={4} collisionPadding={8}>
          {children}
        </DropdownMenu.Content>
      </DropdownMenu.Portal>
    </DropdownMenu.Root>
  )
}
