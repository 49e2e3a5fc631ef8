import type { ReactNode } from 'react'
import type { Failure } from '../../store/index.ts'
import { FailureNotice } from '../controls/notice.tsx'
import { useChat } from '../provider.tsx'
import { useAttempt } from '../use-attempt.ts'

const MENDED_IN_SETTINGS = new Set<Failure['code']>([
  'no-model',
  'unreachable',
  'key-rejected',
  'model-not-found',
  'overflow',
  'output-limit',
  'tool-server',
])

export function RetryButton({ conversationId }: { conversationId: string }): ReactNode {
  const { store } = useChat()
  const { run, pending, failure } = useAttempt()
  return (
    <>
      <button
        type="button"
        className="pleat-button"
        disabled={pending}
        onClick={() => run(() => store.call('retry', { conversationId }))}
      >
        Retry
      </button>
      {failure && <span role="alert">{failure.message}</span>}
    </>
  )
}

/** Opens the host's settings, for a failure that is mended there. */
export function SettingsButton({ failure }: { failure: Failure }): ReactNode {
  const { onOpenSettings } = useChat()
  if (!onOpenSettings || !MENDED_IN_SETTINGS.has(failure.code)) return null
  return (
    <button type="button" className="pleat-button" onClick={onOpenSettings}>
      Open Settings
    </button>
  )
}

export function TurnFailure({
  conversationId,
  failure,
}: {
  conversationId: string
  failure: Failure
}): ReactNode {
  return (
    <FailureNotice failure={failure}>
      <SettingsButton failure={failure} />
      <RetryButton conversationId={conversationId} />
    </FailureNotice>
  )
}
