import { PinOff } from 'lucide-react'
import {
  Button,
  Attachments,
  FailureNotice,
  FileInput,
  IconButton,
  useAttempt,
  useChatStore,
} from 'pleat-chat/react'
import { type ReactNode, useRef, useState } from 'react'
import { attempt } from '../attempt.ts'
import { InstructionsField } from '../instructions-field.tsx'
import { useShowPlace } from '../show-place.ts'
import type { ProjectProps } from './project-page.tsx'

export function ProjectInstructions({ project: { id: projectId, instructions } }: ProjectProps): ReactNode {
  const store = useChatStore()
  return (
    <section>
      <h2>Instructions</h2>
      <InstructionsField
        label="Instructions"
        placeholder="They go with every request in this project"
        saved={instructions}
        onSave={(text) => store.call('updateProject', { projectId, instructions: text })}
      />
    </section>
  )
}

export function ProjectPins({ project: { id: projectId, pins } }: ProjectProps): ReactNode {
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
              <Button kind="link" onClick={() => attempt(showPlace({ conversationId, seq }))}>
                Source
              </Button>
            )}
            <IconButton
              icon={PinOff}
              label="Remove pin"
              singleClick
              onClick={() => attempt(store.call('unpinFromProject', { projectId, pinId }))}
            />
          </li>
        ))}
      </ul>
      <form
        className="pleat-spread"
        onSubmit={(event) => {
          event.preventDefault()
          attempt(store.call('pinToProject', { projectId, text }).then(() => setText('')))
        }}
      >
        <input
          className="pleat-input"
          aria-label="New pin"
          dir="auto"
          placeholder="A fact to keep at hand"
          value={text}
          onChange={({ target }) => setText(target.value)}
        />
        <Button type="submit" disabled={!text.trim()}>
          Pin
        </Button>
      </form>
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
        <Button disabled={pending} onClick={() => picker.current?.click()}>
          Add files…
        </Button>
        <FileInput ref={picker} onFiles={(chosen) => run(() => store.addProjectFiles(projectId, chosen))} />
      </div>
    </section>
  )
}
