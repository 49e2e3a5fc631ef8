import { FileText, X } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import type { AttachmentView } from '../../../src/protocol/views.ts'
import { IconButton } from '../controls/button.tsx'
import { useOffers } from '../hooks.ts'
import { useQuery } from '../use-query.ts'
import { AttachmentViewer } from './attachment-viewer.tsx'

function formatBytes(bytes: number): string {
  return bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`
}

/** The frame has a fixed size, so that nothing moves when the image arrives. */
function Thumbnail({ attachment }: { attachment: AttachmentView }): ReactNode {
  const { result } = useQuery('readImage', { attachmentId: attachment.id })
  return <span className="pleat-thumbnail">{result && <img src={result} alt={attachment.name} />}</span>
}

function Chip({ attachment }: { attachment: AttachmentView }): ReactNode {
  const [isOpen, setOpen] = useState(false)
  // A host that keeps its own messages has no files to give.
  const canOpen = useOffers()('downloadAttachment')
  const name = <span className="pleat-file-name">{attachment.name}</span>
  if (!canOpen)
    return (
      <span className="pleat-attachment">
        <FileText size={16} />
        {name}
      </span>
    )
  return (
    <>
      <button
        type="button"
        className="pleat-attachment"
        data-kind={attachment.kind}
        aria-haspopup="dialog"
        onClick={() => setOpen(true)}
      >
        {attachment.kind === 'image' ? <Thumbnail attachment={attachment} /> : <FileText size={16} />}
        {name}
        <span className="pleat-quiet">{formatBytes(attachment.bytes)}</span>
      </button>
      {isOpen && <AttachmentViewer attachment={attachment} onClose={() => setOpen(false)} />}
    </>
  )
}

/** The files of a message or draft. A click opens one. With `onRemove`, each also has a button that takes it off. */
export function Attachments({
  attachments,
  onRemove,
}: {
  attachments: AttachmentView[]
  onRemove?: (attachmentId: string) => void
}): ReactNode {
  if (attachments.length === 0) return null
  return (
    <ul className="pleat-attachments" aria-label="Attachments">
      {attachments.map((attachment, index) => (
        <li key={`${index} ${attachment.id}`}>
          <Chip attachment={attachment} />
          {onRemove && (
            <IconButton
              icon={X}
              label={`Remove ${attachment.name}`}
              onClick={() => onRemove(attachment.id)}
            />
          )}
        </li>
      ))}
    </ul>
  )
}
