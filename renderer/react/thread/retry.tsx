import type { ReactNode } from 'react'
import type { Failure } from '../../store/index.ts'
import { Button } from '../controls/button.tsx'
import { FailureNotice } from '../controls/notice.tsx'
import { useOffers } from '../hooks.ts'
import { useChat } from '../provider.tsx'
import { useAttempt } from '../use-attempt.ts'

const MENDED_IN_SETTINGS = new Set<Failure['code']>([
  'no-model',
  'unreachable',
  'key-rejected',
  'key-missing',
  'provider-unconfirmed',
  'not-an-api',
  'summary-model-removed',
  'model-not-found',
  'overflow',
  'output-limit',
  'tool-server',
])

interface RetryProps {
  conversationId: string
  /** The reply that broke off, if there is one. */
  itemId?: string
}

export function RetryButton({ conversationId, itemId }: RetryProps): ReactNode {
  const { store } = useChat()
  const { run, pending, failure } = useAttempt()
  const offers = useOffers()
  if (!offers('retry')) return null
  return (
    <>
      <Button disabled={pending} onClick={() => run(() => store.call('retry', { conversationId, itemId }))}>
        Retry
      </Button>
      {failure && <span role="alert">{failure.message}</span>}
    </>
  )
}

/** Opens the host's settings, for a failure that is mended there. */
export function SettingsButton({ failure }: { failure: Failure }): ReactNode {
  const { onOpenSettings } = useChat()
  if (!onOpenSettings || !MENDED_IN_SETTINGS.has(failure.code)) return null
  return <Button onClick={onOpenSettings}>Open Settings</Button>
}

export function TurnFailure({ failure, ...retry }: RetryProps & { failure: Failure }): ReactNode {
  return (
    <FailureNotice failure={failure}>
      <SettingsButton failure={failure} />
      <RetryButton {...retry} />
    </FailureNotice>
  )
}
