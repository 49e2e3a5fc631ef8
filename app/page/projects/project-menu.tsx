import { useChatStore } from 'pleat-chat/react'
import type { Project } from 'pleat-chat/store'
import type { ReactNode } from 'react'
import { attempt } from '../attempt.ts'
import { startConversation } from '../commands.ts'
import { Menu } from '../menu.tsx'
import { openDialog } from '../view.ts'

export function ProjectMenu({ project, label }: { project: Project; label: string }): ReactNode {
  const store = useChatStore()
  return (
    <Menu
      label={label}
      actions={{
        'New conversation': () => attempt(startConversation(store, project.id)),
        'Rename…': () => openDialog({ name: 'name-project', project }),
      }}
      onDelete={() => openDialog({ name: 'delete-project', project })}
    />
  )
}
