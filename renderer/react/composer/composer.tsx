import { ArrowUp, Paperclip, Square } from 'lucide-react'
import { type ClipboardEvent, type KeyboardEvent, type ReactNode, useEffect, useRef, useState } from 'react'
import { Button, IconButton } from '../controls/button.tsx'
import { FileInput } from '../controls/file-input.tsx'
import { isComposing } from '../controls/keys.ts'
import { FailureNotice } from '../controls/notice.tsx'
import { useChatState, useOffers, useThread } from '../hooks.ts'
import { useChat } from '../provider.tsx'
import { Attachments } from '../thread/attachments.tsx'
import { SettingsButton } from '../thread/retry.tsx'
import { useAttempt } from '../use-attempt.ts'
import { useSlashCommands } from './slash-commands.ts'
import { ThreadStatus } from './thread-status.tsx'

/** About as many UTF-8 bytes make a token in any script; only the service can count exactly. */
const BYTES_PER_TOKEN = 3.5
const PASSING_BUTTONS =
  '.pleat-composer :is(.pleat-status, .pleat-notice, .pleat-attachments) button, [data-kind=stop], [aria-label=Send]'

/** Props of `Composer`. */
export interface ComposerProps {
  conversationId: string
  autoFocus?: boolean
  /** Shown just above the text box: the place for the meter and the Compact button. */
  children?: ReactNode
}

/** The message box, with attachments and `/compact`, under whatever waits for the user: approvals, queued messages, failures. */
export function Composer({ conversationId, ...props }: ComposerProps): ReactNode {
  return <DraftComposer key={conversationId} conversationId={conversationId} {...props} />
}

function DraftComposer({ conversationId, autoFocus, children }: ComposerProps): ReactNode {
  const { store } = useChat()
  const draft = useThread(conversationId, (thread) => thread.draft)
  const attachments = useThread(conversationId, (thread) => thread.attachments) ?? []
  const busy = useThread(conversationId, (thread) => thread.activity !== 'idle')
  const room = useThread(conversationId, ({ meter }) => meter.limit - meter.parts.system) ?? Infinity
  const connected = useChatState((state) => state.connection !== 'closed')
  const { hints, commandFor } = useSlashCommands(conversationId, draft ?? '')
  const takesFiles = useOffers()('attach')
  const sending = useAttempt()
  const attaching = useAttempt()
  const { failure: refusal, dismiss: dismissRefusal } = sending
  // A refusal may have been mended in the settings, or by the choice of another model.
  const settings = useChatState((state) => state.settings)
  const model = useThread(conversationId, ({ conversation }) => JSON.stringify(conversation.model))
  useEffect(() => dismissRefusal(), [dismissRefusal, settings, model])
  const box = useRef<HTMLTextAreaElement>(null)
  const picker = useRef<HTMLInputElement>(null)
  const [dragging, setDragging] = useState(false)
  const ready = connected && !attaching.pending && (!!draft?.trim() || attachments.length > 0)

  const stop = (): void => sending.run(() => store.call('stop', { conversationId }))
  const setDraft = (text: string): void => store.setDraft(conversationId, text)
  const attachText = (text: string): Promise<void> =>
    store.attach(conversationId, new File([text], 'Pasted text.txt'))

  function submit(): void {
    if (!ready) return
    attaching.dismiss()
    sending.run(commandFor() ?? (() => store.send(conversationId)))
  }

  function attach(files: Iterable<File>): void {
    attaching.run(() => store.attach(conversationId, [...files]))
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (isComposing(event)) return
    const completion = hints[0] && draft !== hints[0].name ? `${hints[0].name} ` : undefined
    if (event.key === 'Escape' && busy) return stop()
    if (event.shiftKey || !(event.key === 'Enter' || (event.key === 'Tab' && completion))) return
    event.preventDefault()
    if (completion) setDraft(completion)
    else submit()
  }

  function onPaste(event: ClipboardEvent): void {
    const text = event.clipboardData.getData('text/plain')
    // An office program puts a picture of copied text beside the text itself.
    const isText =
      text && (event.clipboardData.files.length === 0 || event.clipboardData.types.includes('text/html'))
    if (!takesFiles || (isText && new Blob([text]).size / BYTES_PER_TOKEN <= room)) return
    event.preventDefault()
    if (isText) attaching.run(() => attachText(text))
    else attach(event.clipboardData.files)
  }

  return (
    <div
      className="pleat-composer"
      onClick={({ target }) => {
        // These buttons go away when they are pressed, and would take the keyboard's place with them.
        if (target instanceof Element && target.closest(PASSING_BUTTONS)) box.current?.focus()
      }}
      onDragOver={(event) => {
        if (!takesFiles || !event.dataTransfer.types.includes('Files')) return
        event.preventDefault()
        setDragging(true)
      }}
      onDragLeave={() => setDragging(false)}
      onDrop={(event) => {
        setDragging(false)
        if (!takesFiles || event.dataTransfer.files.length === 0) return
        event.preventDefault()
        attach(event.dataTransfer.files)
      }}
    >
      <ThreadStatus conversationId={conversationId} />
      <FailureNotice failure={attaching.failure} onDismiss={attaching.dismiss} />
      <FailureNotice failure={refusal} onDismiss={dismissRefusal}>
        {refusal && <SettingsButton failure={refusal} />}
        {refusal?.code === 'message-too-large' && draft && takesFiles && (
          <Button onClick={() => sending.run(() => attachText(draft).then(() => setDraft('')))}>
            Attach it as a file
          </Button>
        )}
      </FailureNotice>
      {children}
      <div className="pleat-box" data-dragging={dragging || undefined}>
        {hints.length > 0 && (
          <ul className="pleat-hints" aria-label="Commands">
            {hints.map(({ name, argument, purpose }) => (
              <li key={name}>
                <code>
                  {name} {argument}
                </code>{' '}
                {purpose}
              </li>
            ))}
          </ul>
        )}
        <Attachments attachments={attachments} onRemove={(id) => store.detach(conversationId, id)} />
        {attaching.pending && (
          <p className="pleat-quiet" role="status">
            Attaching…
          </p>
        )}
        <div className="pleat-box-line">
          {takesFiles && (
            <IconButton icon={Paperclip} label="Attach files" onClick={() => picker.current?.click()} />
          )}
          <FileInput ref={picker} onFiles={attach} />
          <textarea
            ref={box}
            aria-label="Message"
            rows={1}
            dir="auto"
            autoFocus={autoFocus}
            readOnly={draft === undefined}
            placeholder={busy ? 'Queue a message' : 'Message, or / for commands'}
            value={draft ?? ''}
            onChange={(event) => setDraft(event.target.value)}
            onKeyDown={onKeyDown}
            onPaste={onPaste}
          />
          {busy && <IconButton icon={Square} label="Stop" data-kind="stop" onClick={stop} />}
          <IconButton icon={ArrowUp} label="Send" kind="primary" disabled={!ready} onClick={submit} />
        </div>
      </div>
    </div>
  )
}
