import {
  FolderMinus,
  FolderUp,
  FoldVertical,
  MessagesSquare,
  Pencil,
  Pin as PinIcon,
  PinOff,
  RefreshCw,
  Trash2,
} from 'lucide-react'
import { type ReactNode, useState } from 'react'
import type { Pin } from '../../../src/history/pin.ts'
import { CompactDialog } from '../compaction/compact-dialog.tsx'
import { IconButton } from '../controls/button.tsx'
import { CopyButton } from '../controls/copy-button.tsx'
import { useOffers, useThread } from '../hooks.ts'
import { useChat } from '../provider.tsx'
import type { Attempt } from '../use-attempt.ts'
import { DeleteMessageDialog } from './delete-message.tsx'
import type { FooterProps } from './message-footer.tsx'
import { useProjectPin } from './project-pin.ts'
import { quoteFromSource } from './quote-from-source.ts'

export function MessageActions({
  conversationId,
  item,
  folded,
  body,
  onEdit,
  ownPin,
  run,
}: FooterProps & { ownPin: Pin | undefined; run: Attempt['run'] }): ReactNode {
  const { store, onOpenSide } = useChat()
  const offers = useOffers()
  const inSide = useThread(conversationId, (thread) => !!thread.conversation.side)
  const project = useProjectPin(conversationId, item.seq)
  const [dialog, setDialog] = useState<'compact' | 'delete'>()
  const at = { conversationId, seq: item.seq, itemId: item.id }
  const close = (): void => setDialog(undefined)

  function selectedQuote(): string | undefined {
    const selection = getSelection()
    const selected = selection && body.current?.contains(selection.anchorNode) ? String(selection).trim() : ''
    return selected ? quoteFromSource(item.text, selected) : undefined
  }

  function togglePin(): Promise<void> {
    const quote = selectedQuote()
    if (ownPin && !quote) return store.call('unpin', { conversationId, pinId: ownPin.id })
    return store.call('pin', { ...at, quote })
  }

  function toggleProjectPin(projectId: string): Promise<void> {
    const quote = selectedQuote()
    if (project.pin && !quote) return store.call('unpinFromProject', { projectId, pinId: project.pin.id })
    return store.call('pinToProject', { ...at, projectId, quote })
  }

  return (
    <span className="pleat-actions">
      <CopyButton label="Copy" text={item.role === 'tool' ? () => store.call('readItem', at) : item.text} />
      {item.role === 'user' && offers('edit') && <IconButton icon={Pencil} label="Edit" onClick={onEdit} />}
      {item.role === 'assistant' && offers('regenerate') && (
        <IconButton
          icon={RefreshCw}
          label="Regenerate"
          onClick={() => run(() => store.call('regenerate', at))}
        />
      )}
      <IconButton
        icon={ownPin ? PinOff : PinIcon}
        label={ownPin ? 'Unpin' : 'Pin message or selection'}
        // A press would otherwise clear the selection.
        onMouseDown={(event) => event.preventDefault()}
        onClick={() => run(togglePin)}
      />
      {project.projectId && (
        <IconButton
          icon={project.pin ? FolderMinus : FolderUp}
          label={project.pin ? 'Unpin from the project' : 'Pin to the project'}
          onMouseDown={(event) => event.preventDefault()}
          onClick={() => run(() => toggleProjectPin(project.projectId!))}
        />
      )}
      {onOpenSide && !inSide && offers('startSide') && (
        <IconButton
          icon={MessagesSquare}
          label="Start a side conversation"
          onClick={() => run(async () => onOpenSide((await store.call('startSide', at)).id))}
        />
      )}
      {!folded && (
        <IconButton icon={FoldVertical} label="Compact up to here" onClick={() => setDialog('compact')} />
      )}
      {offers('deleteItem') && (
        <IconButton icon={Trash2} label="Delete" onClick={() => setDialog('delete')} />
      )}
      {dialog === 'compact' && (
        <CompactDialog conversationId={conversationId} upToSeq={item.seq} onClose={close} />
      )}
      {dialog === 'delete' && <DeleteMessageDialog at={at} onClose={close} />}
    </span>
  )
}
