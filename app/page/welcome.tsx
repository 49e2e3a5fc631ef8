import { BookOpen, Download, MessageSquarePlus, Plug } from 'lucide-react'
import { useChatState, useChatStore } from 'pleat-chat/react'
import type { ReactNode } from 'react'
import { attempt } from './attempt.ts'
import { startConversation } from './conversations/start-conversation.ts'
import { openSample } from './sample.ts'
import { SettingsDialog } from './settings/settings-dialog.tsx'
import { SidebarButton } from './top-bar.tsx'
import { ImportDialog } from './transfer/import-dialog.tsx'
import { openDialog } from './view.ts'

export function Welcome(): ReactNode {
  const store = useChatStore()
  const hasModel = useChatState(({ settings }) => !!(settings?.hostModel ?? settings?.defaultModel))
  return (
    <main className="welcome">
      <span className="drawer-button">
        <SidebarButton />
      </span>
      <div>
        <span className="logo" />
        <h1>A chat that never runs out of room</h1>
        <p>
          When a conversation outgrows the model's window, Pleat folds the older turns into a summary. You
          keep the whole transcript, you see what the model sees, and what was folded comes back when it
          matters.
        </p>
        <button type="button" onClick={() => attempt(openSample(store))}>
          <BookOpen size={20} /> <b>Try the sample</b>{' '}
          <span>A long conversation to compact and inspect. It needs no key.</span>
        </button>
        {hasModel ? (
          <button type="button" onClick={() => attempt(startConversation(store))}>
            <MessageSquarePlus size={20} /> <b>Start a conversation</b> <span>Your model is connected.</span>
          </button>
        ) : (
          <button type="button" onClick={() => openDialog(<SettingsDialog />)}>
            <Plug size={20} /> <b>Connect a model</b>{' '}
            <span>A provider's API key, or a server on this computer.</span>
          </button>
        )}
        <button type="button" onClick={() => openDialog(<ImportDialog />)}>
          <Download size={20} /> <b>Bring your history</b>{' '}
          <span>Import chats from ChatGPT, Claude and others.</span>
        </button>
      </div>
    </main>
  )
}
