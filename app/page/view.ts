import type { Conversation } from 'pleat-chat/store'
import { create } from 'zustand'
import { persist } from 'zustand/middleware'

type OpenDialog =
  | { name: 'settings' | 'palette' | 'import' | 'compact' }
  | { name: 'conversation' | 'export' | 'delete'; conversation: Conversation }

/** What this window shows. The service knows nothing of it. */
interface View {
  conversationId?: string
  panel?: { name: 'inspector' } | { name: 'side'; sideId: string }
  dialog?: OpenDialog
  sidebar: boolean
  /** In a narrow window the conversation list is closed, until it is opened over the thread. */
  drawer?: boolean
  theme: 'system' | 'light' | 'dark'
  /** The sample conversation, while its tour is on show. */
  tourId?: string
}

export const useView = create<View>()(
  persist((): View => ({ sidebar: true, theme: 'system' }), {
    name: 'pleat-view',
    partialize: (view) => ({ ...view, dialog: undefined, drawer: undefined }),
  }),
)

export function showConversation(conversationId: string | undefined): void {
  useView.setState((view) => ({
    conversationId,
    dialog: undefined,
    drawer: false,
    // A side conversation belongs to its parent.
    panel: view.panel?.name === 'side' && conversationId !== view.conversationId ? undefined : view.panel,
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

/** The widths are the stylesheet's: it gives the sidebar's room to the panel, and below that makes it a drawer. */
export function toggleSidebar(): void {
  if (matchMedia('(width < 760px)').matches) {
    useView.setState(({ drawer }) => ({ drawer: !drawer }))
    return
  }
  const displaced = useView.getState().panel && matchMedia('(width < 1100px)').matches
  useView.setState(({ sidebar }) => (displaced ? { sidebar: true, panel: undefined } : { sidebar: !sidebar }))
}

export function openDialog(dialog: OpenDialog): void {
  useView.setState({ dialog, drawer: false })
}

export function closeDialog(): void {
  useView.setState({ dialog: undefined })
}

export function focusComposer(): void {
  requestAnimationFrame(() => document.querySelector<HTMLElement>('main .pleat-composer textarea')?.focus())
}

export { titleOf } from 'pleat-chat/react'
