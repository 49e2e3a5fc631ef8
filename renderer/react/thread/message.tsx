import { type ReactNode, useRef } from 'react'
import type { ItemView } from '../../store/index.ts'
import { Disclosure } from '../controls/disclosure.tsx'
import { LongText } from '../controls/long-text.tsx'
import { TextEditor } from '../controls/text-editor.tsx'
import { useEdit } from '../controls/use-edit.ts'
import { useChatStore } from '../hooks.ts'
import { Attachments } from './attachments.tsx'
import { MessageFooter } from './message-footer.tsx'
import { Reply } from './reply.tsx'
import { ToolResult } from './tool-use.tsx'
import { TypedText } from './typed-text.tsx'

type MessageView = Exclude<ItemView, { role: 'compaction' | 'erased' }>

export interface MessageProps<Item = MessageView> {
  conversationId: string
  item: Item
}

export function Message({ conversationId, item, folded }: MessageProps & { folded: boolean }): ReactNode {
  const store = useChatStore()
  const body = useRef<HTMLDivElement>(null)
  const edit = useEdit(conversationId, { kind: 'message', id: item.id, seq: item.seq })

  if (edit.unsent) {
    return (
      <>
        {item.role === 'user' && item.attachments && <Attachments attachments={item.attachments} />}
        <TextEditor
          label="Edit message"
          edit={edit}
          action="Send"
          onSave={(text, itemId) => store.call('edit', { conversationId, seq: item.seq, itemId, text })}
        />
      </>
    )
  }
  return (
    <>
      <div ref={body} className="pleat-body">
        <Body conversationId={conversationId} item={item} />
      </div>
      {item.role === 'assistant' && item.status === 'streaming' ? (
        <div className="pleat-footer" />
      ) : (
        <MessageFooter
          conversationId={conversationId}
          item={item}
          folded={folded}
          body={body}
          onEdit={() => edit.set(item.text)}
        />
      )}
    </>
  )
}

function Body({ conversationId, item }: MessageProps): ReactNode {
  switch (item.role) {
    case 'user':
      return (
        <>
          {item.attachments && <Attachments attachments={item.attachments} />}
          {item.text && (
            <div className="pleat-bubble">
              <TypedText text={item.text} />
            </div>
          )}
        </>
      )
    case 'assistant':
      return <Reply conversationId={conversationId} item={item} />
    case 'tool':
      return <ToolResult conversationId={conversationId} item={item} />
    case 'system':
      return (
        <Disclosure summary="System message">
          <LongText text={item.text} />
        </Disclosure>
      )
  }
}
