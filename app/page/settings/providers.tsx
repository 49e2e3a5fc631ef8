import { Button, countOf, FailureNotice, useAttempt, useChatStore } from 'pleat-chat/react'
import type { Provider, Settings } from 'pleat-chat/store'
import { type ReactNode, useState } from 'react'
import { closeDialog } from '../view.ts'
import { DefaultModel } from './models.tsx'
import { ProviderForm } from './provider-form.tsx'
import { RemoveButton } from './remove-button.tsx'

const KEYS: Record<Provider['key'], string> = {
  missing: 'needs its key',
  none: 'no key',
  stored: 'key stored by the system',
  memory: 'key held until Pleat stops',
  environment: 'key from the environment',
}

export function Providers({ settings }: { settings: Settings }): ReactNode {
  const [editing, setEditing] = useState<Provider | 'new'>()
  const { providers } = settings

  if (editing ?? providers.length === 0) {
    return (
      <>
        <ProviderForm
          settings={settings}
          provider={editing === 'new' ? undefined : editing}
          onDone={() => setEditing(undefined)}
        />
        {typeof editing !== 'object' && (
          <LocalServers settings={settings} onAdded={() => setEditing(undefined)} />
        )}
      </>
    )
  }
  return (
    <>
      {providers.map((provider) => (
        <ProviderCard key={provider.id} provider={provider} onEdit={() => setEditing(provider)} />
      ))}
      <DefaultModel settings={settings} />
      <div className="pleat-spread">
        <Button onClick={() => setEditing('new')}>Add a provider</Button>
        <Button kind="primary" autoFocus onClick={closeDialog}>
          Done
        </Button>
      </div>
    </>
  )
}

function ProviderCard({ provider, onEdit }: { provider: Provider; onEdit: () => void }): ReactNode {
  const { id: providerId, name, baseUrl, models, key, unconfirmed } = provider
  const store = useChatStore()
  const { run, failure } = useAttempt()
  return (
    <div className="card pleat-stack" role="group" aria-label={name}>
      <div className="pleat-spread">
        <div>
          <b>{name}</b>
          <p className="pleat-quiet">
            {baseUrl} · {countOf(models.length, 'model')} · {KEYS[key]}
          </p>
        </div>
        <div className="pleat-buttons">
          <Button onClick={onEdit}>{key === 'missing' ? 'Enter key' : 'Edit'}</Button>
          <RemoveButton name={name} onRemove={() => store.call('removeProvider', { providerId })}>
            Its key is forgotten. Its conversations stay, and wait until you choose another model.
          </RemoveButton>
        </div>
      </div>
      {unconfirmed && (
        <div className="pleat-notice">
          <span>
            This came from a backup. Nothing is sent to it until you confirm that the address is one you
            chose.
          </span>
          <Button onClick={() => run(() => store.call('confirmProvider', { providerId }))}>Confirm</Button>
        </div>
      )}
      <FailureNotice failure={failure} />
    </div>
  )
}

function LocalServers({ settings, onAdded }: { settings: Settings; onAdded: () => void }): ReactNode {
  const store = useChatStore()
  const { run, pending, failure } = useAttempt()
  const [found, setFound] = useState<{ presetId: string; baseUrl: string; models: unknown[] }[]>()
  return (
    <div className="card pleat-stack">
      <div className="pleat-spread">
        <span>Running Ollama, LM Studio, llama.cpp or vLLM?</span>
        <Button
          disabled={pending}
          onClick={() => run(async () => setFound(await store.call('findLocalServers', {})))}
        >
          Find local servers
        </Button>
      </div>
      {found?.length === 0 && (
        <p className="pleat-quiet" role="status">
          None answered on its usual port. Start one, or enter its address above.
        </p>
      )}
      {found?.map(({ presetId, baseUrl, models }) => (
        <div key={baseUrl} className="pleat-spread" role="status">
          <span>
            <b>{settings.presets.find(({ id }) => id === presetId)?.name}</b>{' '}
            <span className="pleat-quiet">
              {baseUrl} · {countOf(models.length, 'model')}
            </span>
          </span>
          <Button
            kind="primary"
            onClick={() => run(() => store.call('saveProvider', { presetId, baseUrl }).then(onAdded))}
          >
            Add
          </Button>
        </div>
      ))}
      <FailureNotice failure={failure} />
    </div>
  )
}
