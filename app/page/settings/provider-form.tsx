import { countOf, useChatStore } from 'pleat-chat/react'
import type { Provider, Settings } from 'pleat-chat/store'
import { type ReactNode, useState } from 'react'
import { Field, type FieldReader, Form } from '../form.tsx'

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

  const [presetId, setPresetId] = useState(provider?.presetId ?? presets[0]?.id ?? '')
  const [modelCount, setModelCount] = useState<number>()
  const preset = presets.find(({ id }) => id === presetId)
  const lacksKey = provider?.key === 'missing'

  const endpointIn = (field: FieldReader) => ({
    providerId: provider?.id,
    presetId,
    baseUrl: field('baseUrl'),
    apiKey: field('apiKey') || undefined,
  })

  async function test(field: FieldReader): Promise<void> {
    setModelCount(undefined)
    setModelCount((await store.call('testProvider', endpointIn(field))).length)
  }

  async function save(field: FieldReader): Promise<void> {
    await store.call('saveProvider', {
      ...endpointIn(field),
      name: field('name') || undefined,
      modelId: field('modelId') || undefined,
    })
    onDone()
  }

  const keeping = keysPersist ? "Encrypted by the system's key store." : 'Held in memory until Pleat stops.'
  const variable = preset?.keyVariable ? ` Leave it empty to use ${preset.keyVariable}.` : ''
  return (
    <Form
      action="Save"
      onSubmit={save}
      alternatives={{ 'Test connection': test }}
      onCancel={providers.length > 0 ? onDone : undefined}
      onChange={() => setModelCount(undefined)}
      working="Connecting…"
      status={modelCount !== undefined && `Connected: ${countOf(modelCount, 'model')}.`}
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
    </Form>
  )
}
