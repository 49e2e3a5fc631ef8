import { type ReactNode, useState } from 'react'
import type { Inspection } from '../../../src/protocol/context-views.ts'
import type { ChatCompletionsMessage } from '../../../src/request/request.ts'
import type { Meter } from '../../store/index.ts'
import { PartsBar } from '../compaction/context-meter.tsx'
import { CopyButton } from '../controls/copy-button.tsx'
import { Disclosure } from '../controls/disclosure.tsx'
import { LongText } from '../controls/long-text.tsx'
import { FailureNotice } from '../controls/notice.tsx'
import { useShowMore } from '../controls/show-more.tsx'
import { useThread } from '../hooks.ts'
import { Passages } from '../quotes/passages.tsx'
import { useThreadQuery } from '../use-query.ts'
import { countOf, formatNumber, PARTS, WINDOW_SOURCES } from '../wording.ts'

const FIRST_MESSAGES = 100
/** A whole request is too much to lay out and send for each key. */
const PAUSE_IN_TYPING_MS = 150

function textOf({ content, reasoning_content, tool_calls = [] }: ChatCompletionsMessage): string {
  const parts = Array.isArray(content)
    ? content.map((part) => (part.type === 'text' ? part.text : '[Image]'))
    : [content]
  const calls = tool_calls.map((call) => `[Call ${call.function.name}: ${call.function.arguments}]`)
  return [reasoning_content && `[Reasoning: ${reasoning_content}]`, ...parts, ...calls]
    .filter(Boolean)
    .join('\n')
}

/** The request that the draft, or a message tried here, would make. Nothing is sent or stored. */
export function NextRequest({ conversationId }: { conversationId: string }): ReactNode {
  const [tried, setTried] = useState('')
  const draft = useThread(conversationId, (thread) => thread.draft)
  const meter = useThread(conversationId, (thread) => thread.meter)

  const next = (tried || draft)?.trim() || undefined
  const { result, failure, stale } = useThreadQuery('inspect', { conversationId, next }, PAUSE_IN_TYPING_MS)

  return (
    <>
      <label className="pleat-field">
        Try a next message
        <input
          className="pleat-input"
          placeholder={draft?.slice(0, 200) || 'Ask about something from earlier'}
          value={tried}
          onChange={(event) => setTried(event.target.value)}
        />
      </label>
      <FailureNotice failure={failure} />
      {result && meter && (
        <div className="pleat-stack" aria-busy={stale}>
          <Parts inspection={result} meter={meter} />
          {result.provisional && (
            <p className="pleat-notice">
              This would not fit, so it is shown as the quick summary would fold it. Nothing was changed.
            </p>
          )}
          {result.recalled.length > 0 && (
            <div>
              <strong>Recalled for {next ? 'it' : 'the last message'}</strong>
              <Passages conversationId={conversationId} passages={result.recalled} />
            </div>
          )}
          <Messages inspection={result} />
        </div>
      )}
    </>
  )
}

function Parts({
  inspection: { parts, tokens },
  meter,
}: {
  inspection: Inspection
  meter: Meter
}): ReactNode {
  return (
    <div>
      <PartsBar parts={parts} limit={meter.limit} />
      <dl className="pleat-parts">
        {PARTS.map(([part, name]) => (
          <div key={part} data-part={part}>
            <dt>{name}</dt>
            <dd>{formatNumber(parts[part])}</dd>
          </div>
        ))}
        <div data-part="free">
          <dt>Free</dt>
          <dd>{formatNumber(Math.max(meter.limit - tokens, 0))}</dd>
        </div>
      </dl>
      <p className="pleat-quiet">
        {countOf(tokens, 'token')}
        {meter.estimated && ', estimated'}. The window is {formatNumber(meter.window)} (
        {WINDOW_SOURCES[meter.windowSource]}), with {formatNumber(meter.window - meter.limit)} kept for the
        reply.
      </p>
    </div>
  )
}

function Messages({ inspection: { messages, toolNames } }: { inspection: Inspection }): ReactNode {
  const [shown, showMore] = useShowMore(messages, FIRST_MESSAGES)
  return (
    <div className="pleat-request" role="group" aria-label="Exact request">
      <div className="pleat-spread">
        <strong>Exact request: {countOf(messages.length, 'message')}</strong>
        <CopyButton
          label="Copy the request as JSON"
          text={async () => JSON.stringify(messages, undefined, 2)}
        />
      </div>
      {toolNames.length > 0 && <p className="pleat-quiet">Tools: {toolNames.join(', ')}</p>}
      {shown.map((message, index) => {
        const text = textOf(message)
        return (
          <Disclosure
            key={index}
            summary={
              <>
                <b>{message.role}</b> <span>{text.slice(0, 120)}</span>
              </>
            }
          >
            <LongText text={text} code />
          </Disclosure>
        )
      })}
      {showMore}
    </div>
  )
}
