import { useChatStore } from 'pleat-chat/react'
import type { Project } from 'pleat-chat/store'
import type { ReactNode } from 'react'
import { attempt } from '../attempt.ts'
import { startConversation } from '../conversations/start-conversation.ts'
import { Menu } from '../menu.tsx'
import { openDialog } from '../view.ts'
import { DeleteProjectDialog, NameProjectDialog } from './project-dialogs.tsx'

export function ProjectMenu({ project, label }: { project: Project; label: string }): ReactNode {
  const store = useChatStore()
  return (
    <Menu
      label={label}
      actions={{
        'New conversation': () => attempt(startConversation(store, project.id)),
        'Rename…': () => openDialog(<NameProjectDialog project={project} />),
      }}
      onDelete={() => openDialog(<DeleteProjectDialog project={project} />)}
    />
  )
}
