import { useChatState } from 'pleat-chat/react'
import type { Conversation, Project } from 'pleat-chat/store'
import { useView } from '../view.ts'
import { useList } from './use-list.ts'

/** A project's page has the rest. */
const SHOWN_OF_PROJECT = 8

/** A row with a `projectId` is listed under that project. */
export type SidebarRow = { id: string } & (
  | { kind: 'heading' | 'empty' }
  | { kind: 'project'; project: Project; open: boolean }
  | { kind: 'conversation'; conversation: Conversation; projectId?: string }
  | { kind: 'more'; projectId: string }
)

function rowOf(conversation: Conversation): SidebarRow & { kind: 'conversation' } {
  return { kind: 'conversation', id: conversation.id, conversation }
}

/** The sidebar as one flat list: the projects with their newest conversations, then the conversations outside any. */
export function useSidebarRows(archived: boolean, wanted: number): SidebarRow[] {
  const page = useList({ archived }, wanted)
  const projects = useChatState((state) => state.projects)
  const projectLists = useChatState((state) => state.projectLists)
  const expanded = useView((view) => view.expanded)
  const shownId = useView((view) => view.conversationId)

  function rowsOfProject(project: Project): SidebarRow[] {
    const projectId = project.id
    const open = expanded.includes(projectId)
    const all = (open && projectLists[projectId]?.conversations) || []
    const listed = all.filter(({ id }, index) => index < SHOWN_OF_PROJECT || id === shownId)
    const rows: SidebarRow[] = [
      { kind: 'project', id: projectId, project, open },
      ...listed.map((conversation) => ({ ...rowOf(conversation), projectId })),
    ]
    return all.length > listed.length ? [...rows, { kind: 'more', id: `more ${projectId}`, projectId }] : rows
  }

  const loose: SidebarRow[] =
    page?.conversations.length === 0
      ? [{ kind: 'empty', id: 'empty' }]
      : (page?.conversations.map(rowOf) ?? [])
  if (archived) return [{ kind: 'heading', id: 'Archived' }, ...loose]
  return [
    { kind: 'heading', id: 'Projects' },
    ...projects.flatMap(rowsOfProject),
    { kind: 'heading', id: 'Recent' },
    ...loose,
  ]
}
