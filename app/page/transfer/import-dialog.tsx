import {
  countOf,
  Dialog,
  FailureNotice,
  FileInput,
  useAttempt,
  useChatState,
  useChatStore,
} from 'pleat-chat/react'
import type { ImportReport } from 'pleat-chat/store'
import { type ReactNode, useRef, useState } from 'react'
import { closeDialog, showConversation } from '../view.ts'

export function ImportDialog(): ReactNode {
  const store = useChatStore()
  const importing = useChatState((state) => state.importing)
  const { run, pending, failure } = useAttempt()
  const [reports, setReports] = useState<{ name: string; report: ImportReport }[]>([])
  const picker = useRef<HTMLInputElement>(null)
  const busy = pending || !!importing
  const firstId = reports[0]?.report.conversations[0]?.id

  async function importAll(files: File[]): Promise<void> {
    setReports([])
    for (const file of files) {
      const report = await store.importFile(file)
      setReports((earlier) => [...earlier, { name: file.name, report }])
    }
  }

  function take(files: Iterable<File>): void {
    if (!busy) run(() => importAll([...files]))
  }

  return (
    <Dialog title="Import" onClose={closeDialog}>
      <button
        type="button"
        className="choice drop"
        data-autofocus
        aria-disabled={busy}
        onClick={() => busy || picker.current?.click()}
        onDrop={(event) => take(event.dataTransfer.files)}
      >
        <b>Choose a file, or drop it here</b>
        <span>
          A ChatGPT or Claude export (zip or JSON), a Pleat archive, or chat-completions messages. Importing
          twice makes no duplicates.
        </span>
      </button>
      <FileInput ref={picker} onFiles={take} />
      {importing && (
        <label className="pleat-field">
          {importing.phase === 'uploading'
            ? 'Opening the file…'
            : `Importing… ${countOf(importing.conversations, 'conversation')} so far`}
          <progress value={importing.done} />
        </label>
      )}
      {reports.map(({ name, report }, index) => (
        <Report key={index} name={name} report={report} />
      ))}
      <FailureNotice failure={failure} />
      {firstId && !busy && (
        <div className="pleat-buttons" data-end>
          <button
            type="button"
            className="pleat-button"
            data-kind="primary"
            onClick={() => showConversation(firstId)}
          >
            Open
          </button>
        </div>
      )}
    </Dialog>
  )
}

function Report({
  name,
  report: { conversations, skipped },
}: {
  name: string
  report: ImportReport
}): ReactNode {
  const added = conversations.filter(({ duplicate }) => !duplicate)
  const known = conversations.length - added.length
  const leftOut = Object.entries(skipped).map(([reason, count]) => `${count} ${reason}`)
  return (
    <div role="status">
      <p>
        <b>{name}</b>: imported {countOf(added.length, 'conversation')} with{' '}
        {countOf(
          added.reduce((sum, { items }) => sum + items, 0),
          'message',
        )}
        .{known > 0 && ` Already here: ${countOf(known, 'conversation')}.`}
      </p>
      {leftOut.length > 0 && <p className="pleat-quiet">Left out: {leftOut.join(', ')}.</p>}
    </div>
  )
}
