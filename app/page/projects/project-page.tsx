import { Button, titleOf, useChatStore } from 'pleat-chat/react'
import type { Project } from 'pleat-chat/store'
import { type ReactNode, useState } from 'react'
import { attempt } from '../attempt.ts'
import { startConversation } from '../conversations/start-conversation.ts'
import { useList } from '../conversations/use-list.ts'
import { Check } from '../form.tsx'
import { SidebarButton, useDocumentTitle } from '../top-bar.tsx'
import { ImportDialog } from '../transfer/import-dialog.tsx'
import { openDialog, showConversation } from '../view.ts'
import { MoveDialog } from './move-dialog.tsx'
import { ProjectFiles, ProjectInstructions, ProjectPins } from './project-memory.tsx'
import { ProjectMenu } from './project-menu.tsx'

const FIRST_SHOWN = 10
const MORE = 100

export interface ProjectProps {
  project: Project
}

export function ProjectPage({ project }: ProjectProps): ReactNode {
  useDocumentTitle(project.name)
  return (
    <main className="conversation">
      <div className="bar">
        <SidebarButton />
        <h1>{project.name}</h1>
        <ProjectMenu project={project} label="Project menu" />
      </div>
      <div className="project">
        <Conversations project={project} />
        <Sharing project={project} />
        <ProjectInstructions project={project} />
        <ProjectPins project={project} />
        <ProjectFiles project={project} />
      </div>
    </main>
  )
}

function Conversations({ project: { id: projectId, shareLocal } }: ProjectProps): ReactNode {
  const store = useChatStore()
  const [shown, setShown] = useState(FIRST_SHOWN)
  const conversations = useList({ projectId }, shown + 1)?.conversations ?? []
  return (
    <section>
      <h2>Conversations</h2>
      <div className="pleat-buttons">
        <Button kind="primary" onClick={() => attempt(startConversation(store, projectId))}>
          New conversation
        </Button>
        <Button onClick={() => openDialog(<MoveDialog to={projectId} />)}>Move in…</Button>
        <Button
          disabled={conversations.length === 0}
          onClick={() => openDialog(<MoveDialog from={projectId} />)}
        >
          Move out…
        </Button>
        <Button onClick={() => openDialog(<ImportDialog projectId={projectId} />)}>Import…</Button>
      </div>
      <div>
        {conversations.slice(0, shown).map((conversation) => (
          <button
            key={conversation.id}
            type="button"
            className="nav-item"
            onClick={() => showConversation(conversation.id)}
          >
            <span>{titleOf(conversation)}</span>
            {conversation.heldLocally && !shareLocal && (
              <small className="pleat-quiet">Local models only</small>
            )}
          </button>
        ))}
      </div>
      {conversations.length > shown && (
        <Button kind="link" onClick={() => setShown(shown + MORE)}>
          Show more
        </Button>
      )}
    </section>
  )
}

function Sharing({ project: { id: projectId, shareLocal } }: ProjectProps): ReactNode {
  const store = useChatStore()
  return (
    <section>
      <h2>Who gets the text</h2>
      <p>
        Each conversation here can recall passages from the others and from the files. A passage goes to
        whichever provider the asking conversation uses. Conversations held with a local model reach a hosted
        one only if you allow it here.
      </p>
      <Check
        role="switch"
        checked={shareLocal}
        onChange={() => attempt(store.call('updateProject', { projectId, shareLocal: !shareLocal }))}
      >
        Let hosted models read conversations held with a local model
      </Check>
    </section>
  )
}
