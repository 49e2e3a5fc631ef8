import { type ReactNode, useEffect, useEffectEvent, useState } from 'react'
import { attempt } from './attempt.ts'
import { Form } from './form.tsx'

interface InstructionsFieldProps {
  label: string
  placeholder: string
  saved: string
  onSave: (text: string) => Promise<unknown>
}

/** A text that is also saved when the user leaves it, in whatever way, so that nothing typed is lost. */
export function InstructionsField({ label, placeholder, saved, onSave }: InstructionsFieldProps): ReactNode {
  const [typed, setTyped] = useState<string>()
  const [wasSaved, setWasSaved] = useState(false)
  const text = typed ?? saved

  async function save(): Promise<void> {
    await onSave(text)
    setTyped((now) => (now === text ? undefined : now))
    setWasSaved(true)
  }

  function leave(): void {
    if (text !== saved) attempt(save())
  }

  // Escape and the shortcuts take it off the page with no blur.
  const onUnmount = useEffectEvent(leave)
  useEffect(() => () => onUnmount(), [])
  return (
    <Form
      action="Save"
      disabled={text === saved}
      status={wasSaved && typed === undefined && 'Saved.'}
      onSubmit={save}
    >
      <textarea
        className="pleat-input"
        aria-label={label}
        dir="auto"
        placeholder={placeholder}
        value={text}
        onChange={({ target }) => setTyped(target.value)}
        onBlur={leave}
      />
    </Form>
  )
}
