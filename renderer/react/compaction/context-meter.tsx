import type { ReactNode } from 'react'
import type { RequestParts } from '../../../src/request/request.ts'
import type { Meter } from '../../store/index.ts'
import { Button } from '../controls/button.tsx'
import { useChatStore, useOffers, useThread } from '../hooks.ts'
import { useAttempt } from '../use-attempt.ts'
import { formatNumber, PARTS, WINDOW_SOURCES } from '../wording.ts'

/** The segments of a request, as shares of `limit` or, when they pass it, of their sum. */
export function PartsBar({
  parts,
  limit,
  cutAt,
}: {
  parts: RequestParts
  limit: number
  cutAt?: number
}): ReactNode {
  const scale = Math.max(
    limit,
    PARTS.reduce((sum, [part]) => sum + parts[part], 0),
  )
  const share = (tokens: number): string => `${(100 * tokens) / scale}%`
  return (
    <span className="pleat-bar">
      {PARTS.map(([part, name]) => (
        <span
          key={part}
          data-part={part}
          title={`${name}: ${formatNumber(parts[part])} tokens`}
          style={{ width: share(parts[part]) }}
        />
      ))}
      {cutAt !== undefined && <i title="Automatic compaction starts here" style={{ left: share(cutAt) }} />}
    </span>
  )
}

/** How full the model's window is: one bar of system, pins, summary, word-for-word tail, recall and free room. */
export function ContextMeter({ conversationId }: { conversationId: string }): ReactNode {
  const meter = useThread(conversationId, (thread) => thread.meter)
  const automatic = useThread(conversationId, (thread) => thread.conversation.autoCompact)
  if (!meter) return <div className="pleat-meter" />

  const { parts, used, limit, estimated } = meter
  const figures = `${estimated ? '≈ ' : ''}${formatNumber(used)} / ${formatNumber(limit)}`
  const description = [
    ...PARTS.map(([part, name]) => `${name} ${formatNumber(parts[part])}`),
    `Free ${formatNumber(Math.max(limit - used, 0))}.`,
  ].join(', ')
  const origin = `The window is ${formatNumber(meter.window)} tokens (${WINDOW_SOURCES[meter.windowSource]}), less room for the reply.`
  return (
    <div className="pleat-meter">
      <div
        role="meter"
        aria-label="Context"
        aria-valuemin={0}
        aria-valuemax={limit}
        aria-valuenow={Math.min(used, limit)}
        aria-valuetext={`${figures} tokens. ${description}`}
        title={`${description}\n${origin}`}
        data-over={used > limit || undefined}
      >
        <PartsBar parts={parts} limit={limit} cutAt={automatic ? meter.cutAt : undefined} />
        <span>
          {figures}
          {meter.windowSource === 'assumed' && ' (assumed)'}
        </span>
      </div>
      {meter.learned && <LearnedLimits conversationId={conversationId} learned={meter.learned} />}
    </div>
  )
}

/** What the server's refusals taught, with the way to take it back (R8). */
function LearnedLimits({
  conversationId,
  learned: { window, maxOutput },
}: {
  conversationId: string
  learned: NonNullable<Meter['learned']>
}): ReactNode {
  const store = useChatStore()
  const { run, failure } = useAttempt()
  const offers = useOffers()
  const limits = [
    window && `a window of ${formatNumber(window)}`,
    maxOutput && `replies of at most ${formatNumber(maxOutput)}`,
  ]
  return (
    <p>
      Learned from the server: {limits.filter(Boolean).join(' and ')} tokens.{' '}
      {offers('forgetLimits') && (
        <Button kind="link" onClick={() => run(() => store.call('forgetLimits', { conversationId }))}>
          Forget
        </Button>
      )}{' '}
      {failure && <span role="alert">{failure.message}</span>}
    </p>
  )
}
