import { FileText, X } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import type { AttachmentView } from '../../../src/protocol/views.ts'
import { IconButton } from '../controls/icon-button.tsx'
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

export function Attachments({
  attachments,
  onRemove,
}: {
  attachments: AttachmentView[]
  onRemove?: (attachmentId: string) => void
}): ReactNode {
  const [openId, setOpenId] = useState<string>()
  if (attachments.length === 0) return null
  return (
    <ul className="pleat-attachments" aria-label="Attachments">
      {attachments.map((attachment, index) => (
        <li key={`${index} ${attachment.id}`} data-kind={attachment.kind}>
          <button
            type="button"
            className="pleat-attachment"
            aria-haspopup="dialog"
            onClick={() => setOpenId(attachment.id)}
          >
            {attachment.kind === 'image' ? <Thumbnail attachment={attachment} /> : <FileText size={16} />}
            <span className="pleat-file-name">{attachment.name}</span>
            <span className="pleat-quiet">{formatBytes(attachment.bytes)}</span>
          </button>
          {openId === attachment.id && (
            <AttachmentViewer attachment={attachment} onClose={() => setOpenId(undefined)} />
          )}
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
