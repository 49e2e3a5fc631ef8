import { type ReactNode, useEffect, useState } from 'react'
import { Button } from '../controls/button.tsx'
import { LongText } from '../controls/long-text.tsx'
import { useChatStore, useThread } from '../hooks.ts'
import type { Attempt } from '../use-attempt.ts'

const ANSWERS = [
  ['deny', 'Deny'],
  ['always', 'Always allow'],
  ['once', 'Allow once'],
] as const

/** About as long as the two halves of a double click can lie apart. */
const STEADY_MS = 500

/** Whether `layout` has stayed the same for long enough that a click was aimed at it. */
function useSteady(layout: string): boolean {
  const [steady, setSteady] = useState<string>()
  if (steady !== undefined && steady !== layout) setSteady(undefined)
  useEffect(() => {
    const timer = setTimeout(setSteady, STEADY_MS, layout)
    return () => clearTimeout(timer)
  }, [layout])
  return steady === layout
}

/** The tool calls that wait for the user. One that has just appeared or moved takes no click. */
export function Approvals({
  conversationId,
  run,
}: {
  conversationId: string
  run: Attempt['run']
}): ReactNode {
  const store = useChatStore()
  const approvals = useThread(conversationId, (thread) => thread.approvals) ?? []
  // Whatever is shown under the approvals moves them.
  const below = useThread(
    conversationId,
    ({ outbox, maintenance }) => `${outbox.length} ${maintenance.status}`,
  )
  const steady = useSteady([below, ...approvals.map(({ itemId, id }) => itemId + id)].join())

  return approvals.map(({ id: callId, itemId, name, arguments: input }, index) => (
    <div key={`${index} ${callId}`} className="pleat-approval" role="group" aria-label={`Approve ${name}`}>
      <strong role="alert">
        The model wants to run <code>{name}</code>
      </strong>
      <div className="pleat-arguments" tabIndex={0}>
        <LongText text={input} code />
      </div>
      <div className="pleat-buttons" data-end>
        {ANSWERS.map(([answer, label]) => (
          <Button
            key={answer}
            kind={answer === 'once' ? 'primary' : undefined}
            disabled={!steady}
            singleClick
            onClick={() =>
              run(() => store.call('answerApproval', { conversationId, callId, itemId, answer }))
            }
          >
            {label}
          </Button>
        ))}
      </div>
    </div>
  ))
}
