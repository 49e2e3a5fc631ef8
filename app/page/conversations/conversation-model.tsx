import { KeyRound, Plug, SlidersHorizontal } from 'lucide-react'
import { Button, Dialog, IconButton, useChatState, useChatStore, useThread } from 'pleat-chat/react'
import type { Provider, Settings } from 'pleat-chat/store'
import type { ComponentProps, ReactNode } from 'react'
import { attempt } from '../attempt.ts'
import { ModelSelect } from '../model-select.tsx'
import { findModel } from '../settings/find-model.ts'
import { ProviderForm } from '../settings/provider-form.tsx'
import { ReplySettings } from '../settings/reply-settings.tsx'
import { SettingsDialog } from '../settings/settings-dialog.tsx'
import { closeDialog, openDialog } from '../view.ts'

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
    <Button onClick={() => openDialog(<SettingsDialog />)}>
      <Plug size={14} /> {children}
    </Button>
  )
}

function ReplySettingsButton(props: ComponentProps<typeof ReplySettings>): ReactNode {
  return (
    <IconButton
      icon={SlidersHorizontal}
      label="Temperature and effort"
      onClick={() => openDialog(<ReplySettings {...props} />)}
    />
  )
}

function KeyButton(props: { settings: Settings; provider: Provider }): ReactNode {
  const dialog = (
    <Dialog title={`${props.provider.name} needs its key`} className="pleat-wide" onClose={closeDialog}>
      <ProviderForm {...props} onDone={closeDialog} />
    </Dialog>
  )
  return (
    <Button kind="primary" aria-label="Enter key" onClick={() => openDialog(dialog)}>
      <KeyRound size={14} /> <span className="wide-only">Enter key</span>
    </Button>
  )
}
