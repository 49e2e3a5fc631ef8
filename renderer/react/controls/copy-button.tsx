import { Check, Copy, X } from 'lucide-react'
import { type ReactNode, useEffect, useState } from 'react'
import { IconButton } from './button.tsx'

export function CopyButton({
  label,
  text,
}: {
  label: string
  text: string | (() => Promise<string>)
}): ReactNode {
  const [outcome, setOutcome] = useState<'Copied' | 'Could not copy'>()
  useEffect(() => {
    const timer = outcome && setTimeout(setOutcome, 1500, undefined)
    return () => clearTimeout(timer)
  }, [outcome])

  async function copy(): Promise<void> {
    try {
      await navigator.clipboard.writeText(typeof text === 'string' ? text : await text())
      setOutcome('Copied')
    } catch {
      setOutcome('Could not copy')
    }
  }
  return (
    <IconButton
      icon={outcome ? (outcome === 'Copied' ? Check : X) : Copy}
      label={outcome ?? label}
      onClick={copy}
    />
  )
}
