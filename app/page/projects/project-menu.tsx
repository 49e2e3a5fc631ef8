import { type Attempt, useChatStore } from 'pleat-chat/react'
import type { Project } from 'pleat-chat/store'
import type { ReactNode } from 'react'
import { startConversation } from '../commands.ts'
import { Menu, MenuItem } from '../menu.tsx'
import { openDialog } from '../view.ts'

export function ProjectMenu({
  project,
  label,
  run,
}: {
  project: Project
  label: string
  run: Attempt['run']
}): ReactNode {
  const store = useChatStore()
  return (
    <Menu label={label}>
      <MenuItem onSelect={() => run(() => startConversation(store, project.id))}>New conversation</MenuItem>
      <MenuItem onSelect={() => openDialog({ name: 'name-project', project })}>Rename…</MenuItem>
      <MenuItem data-danger onSelect={() => openDialog({ name: 'delete-project', project })}>
        Delete…
      </MenuItem>
    </Menu>
  )
}
