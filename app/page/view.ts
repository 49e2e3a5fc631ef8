import type { ReactElement } from 'react'
import { create } from 'zustand'
import { persist } from 'zustand/middleware'

/** What this window shows. The service knows nothing of it. */
interface View {
  conversationId?: string
  /** The project whose page is shown in the conversation's place. */
  projectId?: string
  /** The projects whose conversations the sidebar lists. */
  expanded: string[]
  panel?: { name: 'inspector' } | { name: 'side'; sideId: string }
  dialog?: ReactElement
  sidebar: boolean
  /** In a narrow window the conversation list is closed, until it is opened over the thread. */
  drawer?: boolean
  /** The conversation whose find bar is open. */
  findingIn?: string
  theme: 'system' | 'light' | 'dark'
  /** The sample conversation, while its tour is on show. */
  tourId?: string
}

export const useView = create<View>()(
  persist((): View => ({ expanded: [], sidebar: true, theme: 'system' }), {
    name: 'pleat-view',
    partialize: (view) => ({ ...view, dialog: undefined, drawer: undefined, findingIn: undefined }),
  }),
)

export function showConversation(conversationId: string | undefined): void {
  useView.setState((view) => ({
    conversationId,
    projectId: undefined,
    dialog: undefined,
    drawer: false,
    findingIn: undefined,
    // A side conversation belongs to its parent.
    panel: view.panel?.name === 'side' && conversationId !== view.conversationId ? undefined : view.panel,
  }))
}

export function showProject(projectId: string): void {
  useView.setState({ projectId, dialog: undefined, drawer: false })
  expand(projectId, true)
}

export function expand(projectId: string, open: boolean): void {
  useView.setState(({ expanded }) => ({
    expanded: [...expanded.filter((id) => id !== projectId), ...(open ? [projectId] : [])],
  }))
}

export function openSide(sideId: string): void {
  useView.setState({ panel: { name: 'side', sideId } })
}

export function closePanel(): void {
  useView.setState({ panel: undefined })
  focusComposer()
}

export function toggleInspector(): void {
  if (useView.getState().panel?.name === 'inspector') closePanel()
  else useView.setState({ panel: { name: 'inspector' } })
}

/** Below this width the stylesheet makes the sidebar a drawer, and lays the panel over the thread. */
export function isNarrow(): boolean {
  return matchMedia('(width < 760px)').matches
}

/** In a window of middling width the stylesheet gives the sidebar's room to the panel. */
export function toggleSidebar(): void {
  if (isNarrow()) {
    useView.setState(({ drawer }) => ({ drawer: !drawer }))
    return
  }
  const displaced = useView.getState().panel && matchMedia('(width < 1100px)').matches
  useView.setState(({ sidebar }) => (displaced ? { sidebar: true, panel: undefined } : { sidebar: !sidebar }))
}

/** Finds in the side conversation if the keyboard is there, and otherwise in the main one. */
export function openFind(): void {
  const { conversationId, panel } = useView.getState()
  const inSide = panel?.name === 'side' && document.activeElement?.closest('aside')
  useView.setState({ findingIn: inSide ? panel.sideId : conversationId })
  requestAnimationFrame(() => {
    const box = document.querySelector<HTMLInputElement>('.pleat-find input')
    // A thread with no messages has no bar, which would otherwise appear with the first one and take the keyboard.
    if (!box) useView.setState({ findingIn: undefined })
    box?.focus()
    box?.select()
  })
}

const FIND = {
  onClose(): void {
    document.querySelector<HTMLElement>('.pleat-find + .pleat-scroller')?.focus()
    useView.setState({ findingIn: undefined })
  },
}

/** The `find` of a conversation's `Thread`. */
export function useFind(conversationId: string): typeof FIND | undefined {
  return useView((view) => (view.findingIn === conversationId ? FIND : undefined))
}

export function openDialog(dialog: ReactElement): void {
  useView.setState({ dialog, drawer: false })
}

export function closeDialog(): void {
  useView.setState({ dialog: undefined })
}

export function focusComposer(): void {
  requestAnimationFrame(() => document.querySelector<HTMLElement>('main .pleat-composer textarea')?.focus())
}
