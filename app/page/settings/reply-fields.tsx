import type { Conversation } from 'pleat-chat/store'
import type { ReactNode } from 'react'
import { Field, type FieldReader } from '../form.tsx'

type ReplySettings = Pick<Conversation, 'temperature' | 'reasoningEffort'>
type Effort = NonNullable<ReplySettings['reasoningEffort']>

const EFFORTS: Record<Effort, string> = { none: 'Off', low: 'Low', medium: 'Medium', high: 'High' }

/** Fields for a `Form`. `defaults` are what an empty one stands for. */
export function ReplyFields({
  value,
  defaults = {},
}: {
  value: ReplySettings
  defaults?: ReplySettings
}): ReactNode {
  return (
    <div className="pair">
      <label className="pleat-field">
        Reasoning effort
        <select
          className="pleat-input"
          name="reasoningEffort"
          data-autofocus
          defaultValue={value.reasoningEffort ?? ''}
        >
          <option value="">
            {defaults.reasoningEffort ? `Default (${EFFORTS[defaults.reasoningEffort]})` : 'Default'}
          </option>
          {Object.entries(EFFORTS).map(([effort, name]) => (
            <option key={effort} value={effort}>
              {name}
            </option>
          ))}
        </select>
      </label>
      <Field
        label="Temperature (0 to 2)"
        name="temperature"
        type="number"
        min={0}
        max={2}
        step="any"
        placeholder={defaults.temperature === undefined ? 'Default' : `Default (${defaults.temperature})`}
        defaultValue={value.temperature}
      />
    </div>
  )
}

/** What was entered in `ReplyFields`, with null for the default. */
export function enteredIn(field: FieldReader): {
  temperature: number | null
  reasoningEffort: Effort | null
} {
  return {
    temperature: field('temperature') ? Number(field('temperature')) : null,
    reasoningEffort: (field('reasoningEffort') || null) as Effort | null,
  }
}
