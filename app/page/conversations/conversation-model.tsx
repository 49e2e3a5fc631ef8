import { Plug } from 'lucide-react'
import { type Attempt, useChatState, useChatStore, useThread } from 'pleat-chat/react'
import type { ReactNode } from 'react'
import { ModelSelect } from '../model-select.tsx'
import { openDialog } from '../view.ts'

/** The model that answers in one conversation. */
export function ConversationModel({
  conversationId,
  run,
}: {
  conversationId: string
  run: Attempt['run']
}): ReactNode {
  const store = useChatStore()
  const settings = useChatState((state) => state.settings)
  const model = useThread(conversationId, (thread) => thread.conversation.model)

  if (settings?.hostModel)
    return (
      <span className="model" title="Set when Pleat was started">
        {settings.hostModel}
      </span>
    )
  if (!settings?.providers.length) {
    return (
      <button type="button" className="pleat-button" onClick={() => openDialog({ name: 'settings' })}>
        <Plug size={14} /> Connect a model
      </button>
    )
  }
  return (
    <ModelSelect
      className="model"
      aria-label="Model"
      value={model}
      none={settings.defaultModel && `${settings.defaultModel.modelId} (default)`}
      onChange={(chosen) => run(() => store.call('updateConversation', { conversationId, model: chosen }))}
    />
  )
}
