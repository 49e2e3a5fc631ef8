import { ChevronDown, ChevronRight, FolderPlus } from 'lucide-react'
import { IconButton, titleOf } from 'pleat-chat/react'
import type { Conversation, Project } from 'pleat-chat/store'
import { type KeyboardEvent, memo, type ReactNode, useState } from 'react'
import { VList } from 'virtua'
import { NameProjectDialog } from '../projects/project-dialogs.tsx'
import { ProjectMenu } from '../projects/project-menu.tsx'
import { expand, openDialog, showConversation, showProject, useView } from '../view.ts'
import { ConversationMenu } from './conversation-menu.tsx'
import { type SidebarRow, useSidebarRows } from './sidebar-rows.ts'
import { useList } from './use-list.ts'

const ROW_HEIGHT = 34
/** How many rows are kept loaded from the first one in view. */
const LOAD_AHEAD = 80

function moveFocus(event: KeyboardEvent<HTMLElement>): void {
  const step = { ArrowUp: -1, ArrowDown: 1 }[event.key]
  const items = [...event.currentTarget.querySelectorAll<HTMLElement>('.nav-item')]
  const from = items.findIndex((item) => item === event.target)
  if (!step || from < 0 || event.altKey) return
  event.preventDefault()
  items[from + step]?.focus()
}

export function ConversationList({ archived }: { archived: boolean }): ReactNode {
  const shownId = useView((view) => view.projectId ?? view.conversationId)

  const [firstInView, setFirstInView] = useState(0)
  const rows = useSidebarRows(archived, firstInView + LOAD_AHEAD)

  // One row is a tab stop, or the Tab key would walk through thousands.
  const shownAt = rows.findIndex(({ id }) => id === shownId)
  const tabStop =
    shownAt >= 0 ? shownAt : rows.findIndex(({ kind }) => kind === 'project' || kind === 'conversation')

  function renderRow(row: SidebarRow, index: number): ReactNode {
    const entry = { shown: index === shownAt, tabStop: index === tabStop }
    switch (row.kind) {
      case 'conversation':
        return <Entry conversation={row.conversation} {...entry} />
      case 'project':
        return <ProjectEntry project={row.project} open={row.open} {...entry} />
      case 'more':
        return (
          <button
            type="button"
            className="nav-item pleat-quiet"
            tabIndex={-1}
            onClick={() => showProject(row.projectId)}
          >
            Show all
          </button>
        )
      case 'heading':
        return (
          <p className="list-name">
            {row.id}
            {row.id === 'Projects' && (
              <IconButton
                icon={FolderPlus}
                label="New project"
                onClick={() => openDialog(<NameProjectDialog />)}
              />
            )}
          </p>
        )
      case 'empty':
        return <p className="list-name">Nothing here yet.</p>
    }
  }

  return (
    <div className="list" onKeyDown={moveFocus}>
      <VList
        data={rows}
        itemSize={ROW_HEIGHT}
        keepMounted={[Math.max(tabStop, 0)]}
        onScroll={(offset) => setFirstInView(Math.floor(offset / ROW_HEIGHT / 10) * 10)}
      >
        {(row, index) => (
          <div
            // A conversation that moves is in two lists until both have loaded again.
            key={'projectId' in row ? `${row.projectId} ${row.id}` : row.id}
            className="entry"
            data-kind={row.kind}
            data-nested={'projectId' in row || undefined}
          >
            {renderRow(row, index)}
          </div>
        )}
      </VList>
    </div>
  )
}

interface EntryProps {
  shown: boolean
  tabStop: boolean
}

const Entry = memo(function Entry({
  conversation,
  shown,
  tabStop,
}: EntryProps & { conversation: Conversation }) {
  const title = titleOf(conversation)
  return (
    <>
      <button
        type="button"
        className="nav-item"
        title={title}
        aria-current={shown || undefined}
        tabIndex={tabStop ? 0 : -1}
        onClick={() => showConversation(conversation.id)}
      >
        <span>{title}</span>
        {conversation.busy && <i role="img" aria-label="Busy" />}
      </button>
      <ConversationMenu conversation={conversation} label={`Menu for ${title}`} />
    </>
  )
})

function ProjectEntry({
  project,
  open,
  shown,
  tabStop,
}: EntryProps & { project: Project; open: boolean }): ReactNode {
  useList({ projectId: project.id }, open ? 1 : 0)
  const tabIndex = tabStop ? 0 : -1
  return (
    <>
      <IconButton
        icon={open ? ChevronDown : ChevronRight}
        label={`Conversations of ${project.name}`}
        aria-expanded={open}
        data-expander
        tabIndex={tabIndex}
        onClick={() => expand(project.id, !open)}
      />
      <button
        type="button"
        className="nav-item"
        title={project.name}
        aria-current={shown || undefined}
        tabIndex={tabIndex}
        onClick={() => showProject(project.id)}
      >
        <span>{project.name}</span>
      </button>
      <ProjectMenu project={project} label={`Menu for ${project.name}`} />
    </>
  )
}
