import { useChatState } from 'pleat-chat/react'
import type { ModelRef } from 'pleat-chat/store'
import type { ComponentProps, ReactNode } from 'react'
import { findModel } from './settings/find-model.ts'

interface ModelSelectProps extends Omit<ComponentProps<'select'>, 'value' | 'onChange'> {
  value: ModelRef | undefined
  /** What no choice is called. Without it, there is no way back to none. */
  none?: string
  onChange: (model: ModelRef | null) => void
}

const keyOf = ({ providerId, modelId }: ModelRef): string => JSON.stringify({ providerId, modelId })

/** Every model of every provider that is set up. */
export function ModelSelect({ value, none, onChange, ...select }: ModelSelectProps): ReactNode {
  const providers = useChatState((state) => state.settings?.providers) ?? []
  const { provider: chosen, info } = findModel(providers, value)
  const key = value ? keyOf({ ...value, providerId: chosen?.id ?? value.providerId }) : 'null'
  return (
    <select {...select} value={key} onChange={(event) => onChange(JSON.parse(event.target.value))}>
      {(none ?? !value) && (
        <option value="null" disabled={!none}>
          {none ?? 'Choose a model'}
        </option>
      )}
      {value && !info && (
        <option value={key} disabled={!chosen}>
          {chosen ? `${value.modelId} (not listed)` : `Choose a model (${value.modelId} was removed)`}
        </option>
      )}
      {providers.map((provider) => (
        <optgroup key={provider.id} label={provider.name} disabled={provider.unconfirmed}>
          {provider.models.map(({ id }) => (
            <option key={id} value={keyOf({ providerId: provider.id, modelId: id })}>
              {id}
            </option>
          ))}
        </optgroup>
      ))}
    </select>
  )
}
