import { useChatState, useChatStore } from 'pleat-chat/react'
import type { ChatState } from 'pleat-chat/store'
import { useEffect } from 'react'
import { attempt } from '../attempt.ts'

type Page = ChatState['lists']['active']

/** The loaded conversations of a project or, without one, those outside any. */
export function listOf(state: ChatState, projectId: string | undefined): Page {
  return projectId ? state.projectLists[projectId] : state.lists.active
}

/** A project's conversations, the archived ones or the rest. It loads pages until it has `wanted` of them, or all. */
export function useList(
  { projectId, archived }: { projectId?: string; archived?: boolean },
  wanted: number,
): Page {
  const store = useChatStore()
  const page = useChatState((state) => (archived ? state.lists.archived : listOf(state, projectId)))
  const needed = (page?.conversations.length ?? 0) < wanted && (page ? page.next : 'first')
  useEffect(() => {
    if (needed)
      attempt(projectId ? store.loadProject(projectId) : store.loadMore(archived ? 'archived' : 'active'))
  }, [needed, store, projectId, archived])
  return page
}
