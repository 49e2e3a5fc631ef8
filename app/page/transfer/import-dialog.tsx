import {
  Button,
  countOf,
  Dialog,
  FailureNotice,
  FileInput,
  useChatState,
  useChatStore,
} from 'pleat-chat/react'
import { type ChatStore, type Failure, type ImportReport, PleatError } from 'pleat-chat/store'
import { type ReactNode, useRef } from 'react'
import { create } from 'zustand'
import { attempt } from '../attempt.ts'
import { closeDialog, showConversation, useView } from '../view.ts'

/** Kept apart from the dialog, since an import goes on when that is closed. */
const useOutcome = create<{ report?: ImportReport; failure?: Failure }>(() => ({}))

async function importFiles(store: ChatStore, files: File[], projectId: string | undefined): Promise<void> {
  useOutcome.setState({}, true)
  try {
    useOutcome.setState({ report: await store.importFile(files, { projectId }) })
  } catch (error) {
    // With the dialog closed, the failure goes to the top of the window.
    if (!(error instanceof PleatError) || useView.getState().dialog?.type !== ImportDialog) throw error
    useOutcome.setState({ failure: error.failure })
  }
}

export function ImportDialog({ projectId }: { projectId?: string }): ReactNode {
  const store = useChatStore()
  const importing = useChatState((state) => state.importing)
  const project = useChatState((state) => state.projects.find(({ id }) => id === projectId)?.name)
  const { report, failure } = useOutcome()
  const picker = useRef<HTMLInputElement>(null)
  const firstId = report?.conversations[0]?.id

  function take(files: File[]): void {
    if (!importing && files.length > 0) attempt(importFiles(store, files, projectId))
  }

  function leave(then: () => void): void {
    useOutcome.setState({}, true)
    then()
  }

  return (
    <Dialog title={project ? `Import into ${project}` : 'Import'} onClose={() => leave(closeDialog)}>
      <button
        type="button"
        className="choice drop"
        data-autofocus
        aria-disabled={!!importing}
        onClick={() => importing ?? picker.current?.click()}
        onDrop={(event) => take([...event.dataTransfer.files])}
      >
        <b>Choose files, or drop them here</b>
        <span>
          An export of ChatGPT, Claude, Open WebUI or LibreChat, a Claude Code transcript, a list of messages,
          or a Pleat archive or backup. Importing twice makes no duplicates.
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
      {report && (
        <div role="status">
          {report.summary.map((line) => (
            <p key={line}>{line}</p>
          ))}
        </div>
      )}
      <FailureNotice failure={failure} />
      {firstId && (
        <div className="pleat-buttons" data-end>
          <Button kind="primary" onClick={() => leave(() => showConversation(firstId))}>
            Open
          </Button>
        </div>
      )}
    </Dialog>
  )
}
