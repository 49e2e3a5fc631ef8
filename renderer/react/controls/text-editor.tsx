import { type ReactNode, useRef, useState } from 'react'
import { useAttempt } from '../use-attempt.ts'
import { isComposing } from './keys.ts'
import { FailureNotice } from './notice.tsx'

interface TextEditorProps {
  label: string
  initial: string
  action: string
  onSave: (text: string) => Promise<unknown>
  onClose: () => void
}

function focusAtEnd(box: HTMLTextAreaElement | null): void {
  box?.setSelectionRange(box.value.length, box.value.length)
  box?.focus({ preventScroll: true })
  // With its buttons.
  box?.parentElement?.scrollIntoView({ block: 'nearest' })
}

/** Edits a text in place. It stays open, with the text, if saving fails. */
export function TextEditor({ label, initial, action, onSave, onClose }: TextEditorProps): ReactNode {
  const [text, setText] = useState(initial)
  const { run, pending, failure } = useAttempt()
  const ready = !pending && text.trim() !== ''
  const element = useRef<HTMLDivElement>(null)
  const save = (): void => run(() => onSave(text).then(close))

  function close(): void {
    // Or the keyboard's place would be lost with the editor.
    element.current?.closest<HTMLElement>('[tabindex]')?.focus({ preventScroll: true })
    onClose()
  }

  return (
    <div ref={element} className="pleat-editor">
      <textarea
        className="pleat-input"
        aria-label={label}
        dir="auto"
        ref={focusAtEnd}
        value={text}
        onChange={(event) => setText(event.target.value)}
        onKeyDown={(event) => {
          if (isComposing(event)) return
          if (event.key === 'Escape') close()
          if (event.key === 'Enter' && (event.ctrlKey || event.metaKey) && ready) save()
        }}
      />
      <FailureNotice failure={failure} />
      <div className="pleat-buttons" data-end>
        <button type="button" className="pleat-button" onClick={close}>
          Cancel
        </button>
        <button type="button" className="pleat-button" data-kind="primary" disabled={!ready} onClick={save}>
          {action}
        </button>
      </div>
    </div>
  )
}
