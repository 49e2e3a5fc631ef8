import { Plug } from 'lucide-react'
import { Button, useChatState, useChatStore, useThread } from 'pleat-chat/react'
import type { ReactNode } from 'react'
import { attempt } from '../attempt.ts'
import { ModelSelect } from '../model-select.tsx'
import { findModel } from '../settings/find-model.ts'
import { KeyButton } from '../settings/key-button.tsx'
import { ReplySettingsButton } from '../settings/reply-settings.tsx'
import { openDialog } from '../view.ts'

/** The model that answers in one conversation, how it answers, and whatever it still needs. */
export function ConversationModel({ conversationId }: { conversationId: string }): ReactNode {
  const store = useChatStore()
  const settings = useChatState((state) => state.settings)
  const conversation = useThread(conversationId, (thread) => thread.conversation)
  if (!settings || !conversation) return null

  if (settings.hostModel) {
    return (
      <>
        <span className="model" title="Set when Pleat was started">
          {settings.hostModel}
        </span>
        <ReplySettingsButton conversation={conversation} />
      </>
    )
  }
  if (settings.providers.length === 0) return <SettingsButton>Connect a model</SettingsButton>

  const model = conversation.model ?? settings.defaultModel
  const { provider, info } = findModel(settings.providers, model)
  return (
    <>
      <ModelSelect
        className="model"
        aria-label="Model"
        value={conversation.model}
        none={settings.defaultModel && `${settings.defaultModel.modelId} (default)`}
        onChange={(chosen) => attempt(store.call('updateConversation', { conversationId, model: chosen }))}
      />
      {provider?.unconfirmed ? (
        <SettingsButton>Confirm the provider</SettingsButton>
      ) : provider?.key === 'missing' ? (
        <KeyButton settings={settings} provider={provider} />
      ) : (
        provider && <ReplySettingsButton conversation={conversation} model={model} defaults={info} />
      )}
    </>
  )
}

function SettingsButton({ children }: { children: ReactNode }): ReactNode {
  return (
    <Button onClick={() => openDialog({ name: 'settings' })}>
      <Plug size={14} /> {children}
    </Button>
  )
}
