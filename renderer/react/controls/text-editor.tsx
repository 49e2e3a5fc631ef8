import { type ReactNode, useRef } from 'react'
import { useAttempt } from '../use-attempt.ts'
import { Button } from './button.tsx'
import { isComposing } from './keys.ts'
import { FailureNotice } from './notice.tsx'
import type { Edit } from './use-edit.ts'

interface TextEditorProps {
  label: string
  edit: Edit
  action: string
  /** `id` is that of the message or cut that the text was taken from. */
  onSave: (text: string, id: string) => Promise<unknown>
}

function focusAtEnd(box: HTMLTextAreaElement | null): void {
  box?.setSelectionRange(box.value.length, box.value.length)
  box?.focus({ preventScroll: true })
  // With its buttons.
  box?.parentElement?.scrollIntoView({ block: 'nearest' })
}

/** Edits a text in place. It stays open, with the text, if saving fails. */
export function TextEditor({ label, edit, action, onSave }: TextEditorProps): ReactNode {
  const { text = '', id = '' } = edit.unsent ?? {}
  const { run, pending, failure } = useAttempt()
  const ready = !pending && text.trim() !== ''
  const element = useRef<HTMLDivElement>(null)
  const save = (): void => run(() => onSave(text, id).then(close))

  function close(): void {
    // Or the keyboard's place would be lost with the editor.
    element.current?.closest<HTMLElement>('[tabindex]')?.focus({ preventScroll: true })
    edit.set(null)
  }

  return (
    <div ref={element} className="pleat-editor">
      <textarea
        className="pleat-input"
        aria-label={label}
        dir="auto"
        ref={edit.justOpened ? focusAtEnd : undefined}
        value={text}
        onChange={(event) => edit.set(event.target.value)}
        onKeyDown={(event) => {
          if (isComposing(event)) return
          if (event.key === 'Escape') close()
          if (event.key === 'Enter' && (event.ctrlKey || event.metaKey) && ready) save()
        }}
      />
      <FailureNotice failure={failure} />
      <div className="pleat-buttons" data-end>
        <Button onClick={close}>Cancel</Button>
        <Button kind="primary" disabled={!ready} onClick={save}>
          {action}
        </Button>
      </div>
    </div>
  )
}
