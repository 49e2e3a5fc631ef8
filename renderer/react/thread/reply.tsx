import type { ReactNode } from 'react'
import type { ReplyView } from '../../store/index.ts'
import { Disclosure } from '../controls/disclosure.tsx'
import { LongText } from '../controls/long-text.tsx'
import { useThread } from '../hooks.ts'
import { Markdown } from '../markdown/markdown.tsx'
import { Passages } from '../quotes/passages.tsx'
import { countOf } from '../wording.ts'
import type { MessageProps } from './message.tsx'
import { RetryButton, TurnFailure } from './retry.tsx'
import { ToolCallView } from './tool-use.tsx'

export function Reply({ conversationId, item }: MessageProps<ReplyView>): ReactNode {
  const streaming = item.status === 'streaming'
  return (
    <>
      {item.reasoning && (
        <Disclosure summary={streaming && !item.text ? 'Reasoning…' : 'Reasoning'}>
          <LongText text={item.reasoning} />
        </Disclosure>
      )}
      {item.text && <Markdown text={item.text} streaming={streaming} />}
      {streaming && !item.text && <Waiting />}
      {item.toolCalls?.map((call, index) => (
        <ToolCallView key={index} call={call} />
      ))}
      {!streaming && !!item.recalled?.length && (
        <Disclosure summary={`Recalled ${countOf(item.recalled.length, 'passage')}`}>
          <Passages conversationId={conversationId} passages={item.recalled} />
        </Disclosure>
      )}
      {item.status && !streaming && <Unfinished conversationId={conversationId} item={item} />}
    </>
  )
}

export function Waiting(): ReactNode {
  return <span className="pleat-waiting" role="img" aria-label="Waiting for the reply" />
}

function Unfinished({ conversationId, item }: MessageProps<ReplyView>): ReactNode {
  const canRetry = useThread(
    conversationId,
    (thread) => thread.activity === 'idle' && thread.length === item.seq + 1,
  )
  if (item.status === 'failed' && item.failure && canRetry) {
    return <TurnFailure conversationId={conversationId} itemId={item.id} failure={item.failure} />
  }
  return (
    <p className="pleat-quiet">
      {item.status === 'stopped'
        ? 'Stopped.'
        : (item.failure?.message ?? "Cut off at the model's output limit.")}{' '}
      {canRetry && item.status === 'stopped' && (
        <RetryButton conversationId={conversationId} itemId={item.id} />
      )}
    </p>
  )
}
