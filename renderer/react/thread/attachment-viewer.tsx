import { type ReactNode, useState } from 'react'
import type { AttachmentView } from '../../../src/protocol/views.ts'
import { Button } from '../controls/button.tsx'
import { Dialog } from '../controls/dialog.tsx'
import { FailureNotice } from '../controls/notice.tsx'
import { useChatStore } from '../hooks.ts'
import { saveFile } from '../save-file.ts'
import { useAttempt } from '../use-attempt.ts'
import { useQuery } from '../use-query.ts'

/** Shows what the model gets of a file, and saves the file itself. */
export function AttachmentViewer({
  attachment,
  onClose,
}: {
  attachment: AttachmentView
  onClose: () => void
}): ReactNode {
  const store = useChatStore()
  const { run, pending, failure } = useAttempt()
  const isDocument = attachment.kind === 'text' && /pdf|document/.test(attachment.mediaType)

  async function save(): Promise<void> {
    const file = await store.downloadAttachment(attachment.id)
    saveFile(file, file.name)
  }

  return (
    <Dialog title={attachment.name} className="pleat-viewer" onClose={onClose}>
      <div className="pleat-viewed" role="document" aria-label={attachment.name} tabIndex={0} data-autofocus>
        {attachment.kind === 'image' ? (
          <Picture attachment={attachment} />
        ) : (
          <TextFrom attachmentId={attachment.id} offset={0} />
        )}
      </div>
      <FailureNotice failure={failure} />
      <div className="pleat-buttons" data-end>
        {isDocument && <span className="pleat-quiet">This is the text that the model gets.</span>}
        <Button disabled={pending} onClick={() => run(save)}>
          Save file
        </Button>
      </div>
    </Dialog>
  )
}

function Picture({ attachment }: { attachment: AttachmentView }): ReactNode {
  const { result, failure } = useQuery('readImage', { attachmentId: attachment.id })
  return result ? <img src={result} alt={attachment.name} /> : <FailureNotice failure={failure} />
}

/** A long text comes a piece at a time. */
function TextFrom({ attachmentId, offset }: { attachmentId: string; offset: number }): ReactNode {
  const { result, failure } = useQuery('readAttachment', { attachmentId, offset })
  const [continued, setContinued] = useState(false)
  if (!result) return <FailureNotice failure={failure} />
  return (
    <>
      {result.text}
      {result.next !== undefined &&
        (continued ? (
          <TextFrom attachmentId={attachmentId} offset={result.next} />
        ) : (
          <Button onClick={() => setContinued(true)}>Show more</Button>
        ))}
    </>
  )
}
