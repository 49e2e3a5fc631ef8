import { Check, Pin } from 'lucide-react'
import type { ReactNode } from 'react'
import type { Loss, LossReport } from '../../../src/memory/loss/loss.ts'
import { IconButton } from '../controls/button.tsx'
import { FailureNotice } from '../controls/notice.tsx'
import { useShowMore } from '../controls/show-more.tsx'
import { useChatStore, useThread } from '../hooks.ts'
import { MessageLink } from '../quotes/message-link.tsx'
import { useAttempt } from '../use-attempt.ts'
import { countOf, formatNumber } from '../wording.ts'

const FIRST_SHOWN = 6

interface LossReportProps {
  conversationId: string
  report: LossReport
  /** Links would scroll a thread that a dialog covers. */
  links?: boolean
}

/** What was folded and is in neither the summary nor the pins. */
export function LossReportView({
  conversationId,
  report: { losses, omitted },
  links = true,
}: LossReportProps): ReactNode {
  const store = useChatStore()
  const pins = useThread(conversationId, (thread) => thread.context.pins)
  const { run, failure, dismiss } = useAttempt()
  const [shown, showMore] = useShowMore(losses, FIRST_SHOWN)
  const pin = ({ seq, itemId, quote }: Loss): void =>
    run(() => store.call('pin', { conversationId, seq, itemId, quote }))
  const isPinned = (loss: Loss): boolean =>
    !!pins?.some((pin) => pin.itemId === loss.itemId && pin.text.includes(loss.text))

  if (losses.length === 0) {
    return <p className="pleat-quiet">No name, number, path, link or instruction was found to be left out.</p>
  }
  return (
    <div className="pleat-losses" role="group" aria-label="Loss report">
      <strong>Left out: {countOf(losses.length + omitted, 'detail')}</strong>
      <p className="pleat-quiet">
        Recall brings these back when a message bears on them. Pin one to send it every time.
      </p>
      <FailureNotice failure={failure} onDismiss={dismiss} />
      <ul>
        {shown.map((loss) => (
          <li key={`${loss.itemId} ${loss.kind} ${loss.text}`}>
            <div>
              <InContext loss={loss} />
              <span className="pleat-quiet">
                {loss.kind}{' '}
                {links && (
                  <>
                    · <MessageLink conversationId={conversationId} seq={loss.seq} />
                  </>
                )}
              </span>
            </div>
            <IconButton
              icon={isPinned(loss) ? Check : Pin}
              label={`${isPinned(loss) ? 'Pinned' : 'Pin'} ${loss.text}`}
              disabled={isPinned(loss)}
              onClick={() => pin(loss)}
            />
          </li>
        ))}
      </ul>
      {showMore ||
        (omitted > 0 && <p className="pleat-quiet">{formatNumber(omitted)} more are not listed.</p>)}
    </div>
  )
}

function InContext({ loss: { quote, text } }: { loss: Loss }): ReactNode {
  const at = quote.indexOf(text)
  return (
    <p dir="auto">
      {at > 0 && quote.slice(0, at)}
      <mark>{text}</mark>
      {at >= 0 && quote.slice(at + text.length)}
    </p>
  )
}
