import { Button, countOf, FailureNotice, useAttempt, useChatStore } from 'pleat-chat/react'
import type { Settings } from 'pleat-chat/store'
import { type ReactNode, useState } from 'react'
import { ImportDialog } from '../transfer/import-dialog.tsx'
import { openDialog } from '../view.ts'

export function Backup({ settings }: { settings: Settings }): ReactNode {
  const store = useChatStore()
  const { run, pending, failure } = useAttempt()
  const [saved, setSaved] = useState<{ path: string; conversations: number }>()
  function backUp(): void {
    setSaved(undefined)
    run(async () => setSaved(await store.call('backup', {})))
  }
  return (
    <>
      {settings.scrubLacksRoom && (
        <p className="pleat-notice" role="status">
          Deleted text is still in Pleat's files, because the disk is too full to rewrite them. Free some
          space.
        </p>
      )}
      <div className="card pleat-stack">
        <div className="pleat-spread">
          <div>
            <b>Back up</b>
            <p className="pleat-quiet">
              One file with every conversation, draft, attachment and setting. It holds no keys.
            </p>
          </div>
          <Button kind="primary" disabled={pending} onClick={backUp}>
            {pending ? 'Backing up…' : 'Back up'}
          </Button>
        </div>
        {saved && (
          <p className="pleat-notice" role="status">
            Saved {countOf(saved.conversations, 'conversation')} to {saved.path}
          </p>
        )}
        <FailureNotice failure={failure} />
      </div>
      <div className="card pleat-spread">
        <div>
          <b>Restore</b>
          <p className="pleat-quiet">
            Adds what is missing here and replaces nothing. Providers and tool servers wait until you confirm
            them.
          </p>
        </div>
        <Button onClick={() => openDialog(<ImportDialog />)}>Import…</Button>
      </div>
    </>
  )
}
