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
  theme: 'system' | 'light' | 'dark'
  /** The sample conversation, while its tour is on show. */
  tourId?: string
}

export const useView = create<View>()(
  persist((): View => ({ sidebar: true, theme: 'system' }), {
    name: 'pleat-view',
    partialize: (view) => ({ ...view, dialog: undefined }),
  }),
)

export function showConversation(conversationId: string | undefined): void {
  useView.setState((view) => ({
    conversationId,
    dialog: undefined,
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

/** In a narrow window the stylesheet gives the sidebar's room to the panel. */
export function toggleSidebar(): void {
  const displaced = useView.getState().panel && matchMedia('(width < 1100px)').matches
  useView.setState(({ sidebar }) => (displaced ? { sidebar: true, panel: undefined } : { sidebar: !sidebar }))
}

export function openDialog(dialog: OpenDialog): void {
  useView.setState({ dialog })
}

export function closeDialog(): void {
  useView.setState({ dialog: undefined })
}

export function focusComposer(): void {
  requestAnimationFrame(() => document.querySelector<HTMLElement>('main .pleat-composer textarea')?.focus())
}

export function titleOf({ title }: { title: string }): string {
  return title || 'New conversation'
}
