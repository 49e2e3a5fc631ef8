import { Dialog, FailureNotice, saveFile, titleOf, useAttempt, useChatStore } from 'pleat-chat/react'
import type { Conversation, ExportFormat } from 'pleat-chat/store'
import type { ReactNode } from 'react'
import { closeDialog } from '../view.ts'

const FORMATS: { format: ExportFormat; ending: string; name: string; use: string }[] = [
  { format: 'markdown', ending: '.md', name: 'Markdown', use: 'The whole transcript, for reading.' },
  {
    format: 'messages',
    ending: '.json',
    name: 'Messages',
    use: 'Chat-completions JSON, for other programs.',
  },
  {
    format: 'archive',
    ending: '.pleat.json',
    name: 'Archive',
    use: 'Everything, with branches, summaries and pins, to import again.',
  },
]

export function ExportDialog({ conversation }: { conversation: Conversation }): ReactNode {
  const store = useChatStore()
  const { run, pending, failure } = useAttempt()

  async function download(format: ExportFormat, ending: string): Promise<void> {
    saveFile(
      await store.exportConversation(conversation.id, format),
      titleOf(conversation).slice(0, 80) + ending,
    )
    closeDialog()
  }

  return (
    <Dialog title="Export" onClose={closeDialog}>
      {FORMATS.map(({ format, ending, name, use }, index) => (
        <button
          key={format}
          type="button"
          className="choice"
          data-autofocus={index === 0 || undefined}
          disabled={pending}
          onClick={() => run(() => download(format, ending))}
        >
          <b>{name}</b> <span>{use}</span>
        </button>
      ))}
      {pending && (
        <p className="pleat-quiet" role="status">
          Exporting…
        </p>
      )}
      <FailureNotice failure={failure} />
    </Dialog>
  )
}
