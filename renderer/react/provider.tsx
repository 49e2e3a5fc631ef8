import { createContext, type ReactNode, useContext, useMemo, useState } from 'react'
import { createStore, type StoreApi } from 'zustand/vanilla'
import type { ChatStore } from '../store/index.ts'

/** Props of `ChatProvider`. */
export interface ChatProviderProps {
  store: ChatStore
  /** Show this side conversation. Without it, the components offer no way to start one. */
  onOpenSide?: (sideId: string) => void
  /** Show where a model is connected or its key replaced. Offered beside the failures that call for it. */
  onOpenSettings?: () => void
  /** Show this conversation. Without it, a passage from another conversation names its source but has no link. */
  onOpenConversation?: (conversationId: string) => void
  children: ReactNode
}

interface Chat extends Omit<ChatProviderProps, 'children'> {
  /** The message that a link asked for, until a thread has scrolled to it. */
  wanted: StoreApi<{ conversationId: string; seq: number; words?: string[] } | null>
}

const ChatContext = createContext<Chat | undefined>(undefined)

/** Gives the hooks and components below it one store. A page may have several. */
export function ChatProvider({
  store,
  onOpenSide,
  onOpenSettings,
  onOpenConversation,
  children,
}: ChatProviderProps): ReactNode {
  const [wanted] = useState<Chat['wanted']>(() => createStore(() => null))

  const chat = useMemo(
    () => ({ store, onOpenSide, onOpenSettings, onOpenConversation, wanted }),
    [store, onOpenSide, onOpenSettings, onOpenConversation, wanted],
  )
  return <ChatContext value={chat}>{children}</ChatContext>
}

export function useChat(): Chat {
  const chat = useContext(ChatContext)
  if (!chat) throw new Error("Pleat's hooks and components need a <ChatProvider store={...}> above them.")
  return chat
}
