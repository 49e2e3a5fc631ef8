import { PinOff } from 'lucide-react'
import { Attachments, FailureNotice, FileInput, IconButton, useAttempt, useChatStore } from 'pleat-chat/react'
import { type ReactNode, useRef, useState } from 'react'
import { Form } from '../form.tsx'
import { useShowPlace } from '../show-place.ts'
import type { ProjectProps } from './project-page.tsx'

export function ProjectInstructions({
  project: { id: projectId, instructions },
  run,
}: ProjectProps): ReactNode {
  const store = useChatStore()
  const [typed, setTyped] = useState<string>()
  const changed = typed !== undefined && typed !== instructions

  function save(): void {
    if (changed) run(() => store.call('updateProject', { projectId, instructions: typed }))
  }

  return (
    <section>
      <h2>Instructions</h2>
      <textarea
        className="pleat-input"
        aria-label="Instructions"
        dir="auto"
        placeholder="They go with every request in this project"
        value={typed ?? instructions}
        onChange={({ target }) => setTyped(target.value)}
        // So that leaving the page loses nothing.
        onBlur={save}
      />
      <div className="pleat-buttons">
        <button type="button" className="pleat-button" aria-disabled={!changed} onClick={save}>
          {typed === instructions ? 'Saved' : 'Save'}
        </button>
      </div>
    </section>
  )
}

export function ProjectPins({ project: { id: projectId, pins }, run }: ProjectProps): ReactNode {
  const store = useChatStore()
  const showPlace = useShowPlace()
  const [text, setText] = useState('')
  return (
    <section>
      <h2>Pins</h2>
      <p className="pleat-quiet">
        Every conversation here is sent these word for word. Add one below, or with a message's Pin to the
        project.
      </p>
      <ul className="pleat-quotes" data-part="pins" aria-label="Project pins">
        {pins.map(({ id: pinId, text: pinned, conversationId, seq }) => (
          <li key={pinId} className="pleat-spread">
            <p className="pleat-excerpt" dir="auto">
              {pinned}
            </p>
            {conversationId && (
              <button
                type="button"
                className="pleat-link"
                onClick={() => run(() => showPlace({ conversationId, seq }))}
              >
                Source
              </button>
            )}
            <IconButton
              icon={PinOff}
              label="Remove pin"
              // The second half of a double click would land on the next pin.
              onClick={({ detail }) =>
                detail > 1 || run(() => store.call('unpinFromProject', { projectId, pinId }))
              }
            />
          </li>
        ))}
      </ul>
      <Form
        className="pleat-spread"
        onSubmit={() => run(() => store.call('pinToProject', { projectId, text }).then(() => setText('')))}
      >
        <input
          className="pleat-input"
          aria-label="New pin"
          dir="auto"
          placeholder="A fact to keep at hand"
          value={text}
          onChange={({ target }) => setText(target.value)}
        />
        <button type="submit" className="pleat-button" disabled={!text.trim()}>
          Pin
        </button>
      </Form>
    </section>
  )
}

export function ProjectFiles({ project: { id: projectId, files } }: ProjectProps): ReactNode {
  const store = useChatStore()
  const { run, pending, failure, dismiss } = useAttempt()
  const picker = useRef<HTMLInputElement>(null)
  return (
    <section>
      <h2>Files</h2>
      <p className="pleat-quiet">A passage from one comes back when a message bears on it.</p>
      <Attachments
        attachments={files}
        onRemove={(attachmentId) => run(() => store.call('removeProjectFile', { projectId, attachmentId }))}
      />
      <FailureNotice failure={failure} onDismiss={dismiss} />
      <div className="pleat-buttons">
        <button
          type="button"
          className="pleat-button"
          aria-disabled={pending}
          onClick={() => picker.current?.click()}
        >
          Add files…
        </button>
        <FileInput ref={picker} onFiles={(chosen) => run(() => store.addProjectFiles(projectId, chosen))} />
      </div>
    </section>
  )
}
