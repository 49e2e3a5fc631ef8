import { useChatState, useChatStore } from 'pleat-chat/react'
import type { ChatState, ChatStore } from 'pleat-chat/store'
import { useEffect } from 'react'
import { attempt } from '../attempt.ts'

type Page = ChatState['lists']['active']

/** The loaded conversations of a project or, without one, those outside any. */
export function listOf(state: ChatState, projectId: string | undefined): Page {
  return projectId ? state.projectLists[projectId] : state.lists.active
}

function loadMore(store: ChatStore, projectId: string | undefined): Promise<void> {
  return projectId ? store.loadProject(projectId) : store.loadMore('active')
}

/** As `listOf`, loading pages until it has `wanted` conversations or all. */
export function useList(projectId: string | undefined, wanted: number): Page {
  const store = useChatStore()
  const page = useChatState((state) => listOf(state, projectId))
  const needed = page ? page.conversations.length < wanted && page.next : 'first'
  useEffect(() => {
    if (needed) attempt(loadMore(store, projectId))
  }, [needed, store, projectId])
  return page
}
