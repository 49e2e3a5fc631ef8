import { X } from 'lucide-react'
import type { ReactNode } from 'react'
import type { Failure } from '../../store/index.ts'
import { IconButton } from './button.tsx'

/** The service's own words go on to name command-line flags. */
const NO_MODEL = 'No model is connected yet.'

/** Shows a failure's cause and next step, with `children` as the buttons that take it. Nothing without a failure. */
export function FailureNotice({
  failure,
  onDismiss,
  children,
}: {
  failure: Failure | null | undefined
  onDismiss?: () => void
  children?: ReactNode
}): ReactNode {
  if (!failure) return null
  return (
    <div className="pleat-notice" data-kind="failure" role="alert">
      <span>{failure.code === 'no-model' ? NO_MODEL : failure.message}</span>
      <div className="pleat-buttons">
        {children}
        {onDismiss && <IconButton icon={X} label="Dismiss" onClick={onDismiss} />}
      </div>
    </div>
  )
}
