import { type ReactNode, use } from 'react'
import type { ToolCall } from '../../../src/history/item.ts'
import type { ItemView } from '../../store/index.ts'
import { Disclosure } from '../controls/disclosure.tsx'
import { LongText } from '../controls/long-text.tsx'
import { FailureNotice } from '../controls/notice.tsx'
import { endOfSought, SoughtContext } from '../controls/sought.ts'
import { useQuery } from '../use-query.ts'
import { countOf } from '../wording.ts'
import type { MessageProps } from './message.tsx'

type ToolView = Extract<ItemView, { role: 'tool' }>

export function ToolCallView({ call }: { call: ToolCall }): ReactNode {
  const sought = use(SoughtContext)
  return (
    <Disclosure
      sought={endOfSought(call.arguments, sought) > 0}
      summary={
        <>
          Called <code>{call.name}</code>
        </>
      }
    >
      <LongText text={call.arguments} code />
    </Disclosure>
  )
}

export function ToolResult({ conversationId, item }: MessageProps<ToolView>): ReactNode {
  const size = countOf(item.fullLength ?? item.text.length, 'character')
  const sought = use(SoughtContext)
  if (item.denied) {
    return (
      <p className="pleat-quiet">
        You denied <code>{item.toolName}</code>, so it did not run.
      </p>
    )
  }
  return (
    <Disclosure
      sought={!!sought}
      summary={
        <>
          {item.isError ? 'Error' : 'Result'} from <code>{item.toolName}</code> · {size}
        </>
      }
    >
      <WholeResult conversationId={conversationId} item={item} />
    </Disclosure>
  )
}

function WholeResult({ conversationId, item }: MessageProps<ToolView>): ReactNode {
  const { result, failure } = useQuery(
    'readItem',
    item.fullLength ? { conversationId, seq: item.seq } : undefined,
  )
  return (
    <>
      <LongText text={result ?? item.text} code />
      <FailureNotice failure={failure} />
    </>
  )
}
