import { KeyRound } from 'lucide-react'
import { Button, Dialog } from 'pleat-chat/react'
import type { Provider, Settings } from 'pleat-chat/store'
import { type ReactNode, useState } from 'react'
import { ProviderForm } from './provider-form.tsx'

/** Asks for a provider's missing key. */
export function KeyButton({ settings, provider }: { settings: Settings; provider: Provider }): ReactNode {
  const [isOpen, setOpen] = useState(false)
  const close = (): void => setOpen(false)
  return (
    <>
      <Button kind="primary" aria-label="Enter key" onClick={() => setOpen(true)}>
        <KeyRound size={14} /> <span className="wide-only">Enter key</span>
      </Button>
      {isOpen && (
        <Dialog title={`${provider.name} needs its key`} className="pleat-wide" onClose={close}>
          <ProviderForm settings={settings} provider={provider} onDone={close} />
        </Dialog>
      )}
    </>
  )
}
