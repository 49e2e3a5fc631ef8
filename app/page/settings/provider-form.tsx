import { countOf, FailureNotice, useAttempt, useChatStore } from 'pleat-chat/react'
import type { Provider, Settings } from 'pleat-chat/store'
import { type ReactNode, useState } from 'react'
import { Field, Form } from '../form.tsx'

interface ProviderFormProps {
  settings: Settings
  /** Absent: a new one. */
  provider: Provider | undefined
  onDone: () => void
}

export function ProviderForm({
  settings: { presets, providers, keysPersist },
  provider,
  onDone,
}: ProviderFormProps): ReactNode {
  const store = useChatStore()
  const { run, pending, failure, dismiss } = useAttempt()
  const [presetId, setPresetId] = useState(provider?.presetId ?? presets[0]?.id ?? '')
  const [modelCount, setModelCount] = useState<number>()
  const preset = presets.find(({ id }) => id === presetId)
  const lacksKey = provider?.key === 'missing'

  async function submit(field: (name: string) => string, button?: string): Promise<void> {
    const endpoint = {
      providerId: provider?.id,
      presetId,
      baseUrl: field('baseUrl'),
      apiKey: field('apiKey') || undefined,
    }
    setModelCount(undefined)
    if (button === 'test') return setModelCount((await store.call('testProvider', endpoint)).length)
    await store.call('saveProvider', {
      ...endpoint,
      name: field('name') || undefined,
      modelId: field('modelId') || undefined,
    })
    onDone()
  }

  const keeping = keysPersist ? "Encrypted by the system's key store." : 'Held in memory until Pleat stops.'
  const variable = preset?.keyVariable ? ` Leave it empty to use ${preset.keyVariable}.` : ''
  return (
    <Form
      onSubmit={(field, button) => run(() => submit(field, button))}
      onChange={() => {
        setModelCount(undefined)
        dismiss()
      }}
    >
      <label className="pleat-field">
        Provider
        <select
          className="pleat-input"
          data-autofocus={provider ? undefined : true}
          disabled={!!provider}
          value={presetId}
          onChange={(event) => setPresetId(event.target.value)}
        >
          {presets.map(({ id, name }) => (
            <option key={id} value={id}>
              {name}
            </option>
          ))}
        </select>
      </label>
      {/* Keyed, so that a key typed for one provider is never sent to another. */}
      <div key={presetId} className="pair">
        <Field
          label="Address"
          name="baseUrl"
          required
          placeholder="http://localhost:8080/v1"
          defaultValue={provider?.baseUrl ?? preset?.baseUrl}
        />
        <Field
          label="API key"
          name="apiKey"
          type="password"
          autoFocus={lacksKey}
          data-autofocus={lacksKey || undefined}
          placeholder={
            provider && provider.key !== 'none' && !lacksKey
              ? 'Unchanged'
              : preset?.local
                ? 'Usually none'
                : undefined
          }
          hint={keeping + variable}
        />
        <Field label="Name (optional)" name="name" placeholder={preset?.name} defaultValue={provider?.name} />
        <Field label="Model (optional)" name="modelId" placeholder="Only if the server lists none" />
      </div>
      <FailureNotice failure={failure} />
      {/* Reversed, because Enter presses the first button. */}
      <div className="pleat-buttons reversed">
        <button type="submit" className="pleat-button" data-kind="primary" disabled={pending}>
          Save
        </button>
        <button type="submit" name="test" className="pleat-button" disabled={pending}>
          Test connection
        </button>
        {providers.length > 0 && (
          <button type="button" className="pleat-button" onClick={onDone}>
            Cancel
          </button>
        )}
        <span className="pleat-quiet" role="status">
          {pending
            ? 'Connecting…'
            : modelCount !== undefined && `Connected: ${countOf(modelCount, 'model')}.`}
        </span>
      </div>
    </Form>
  )
}
