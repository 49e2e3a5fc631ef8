import { Dialog, Tabs, useChatState, useChatStore } from 'pleat-chat/react'
import type { ReactNode } from 'react'
import { Check } from '../form.tsx'
import { InstructionsField } from '../instructions-field.tsx'
import { closeDialog, useView } from '../view.ts'
import { Backup } from './backup.tsx'
import { Models } from './models.tsx'
import { Providers } from './providers.tsx'
import { ToolServers } from './tool-servers.tsx'

const THEMES = [
  ['system', 'Follow the system'],
  ['light', 'Light'],
  ['dark', 'Dark'],
] as const

export function SettingsDialog(): ReactNode {
  const settings = useChatState((state) => state.settings)
  if (!settings) return null
  return (
    <Dialog title="Settings" className="pleat-wide settings" onClose={closeDialog}>
      <Tabs
        label="Settings"
        panels={{
          Providers: <Providers settings={settings} />,
          Models: <Models settings={settings} />,
          Instructions: <Instructions />,
          Tools: <ToolServers servers={settings.toolServers} />,
          Backup: <Backup settings={settings} />,
          Appearance: <Appearance />,
        }}
      />
    </Dialog>
  )
}

function Instructions(): ReactNode {
  const store = useChatStore()
  const saved = useChatState((state) => state.instructions)
  return (
    <>
      <p>
        These go with every message in all conversations, to whichever model answers. A project's instructions
        and a conversation's own come after them.
      </p>
      <InstructionsField
        label="Instructions for all conversations"
        placeholder="I live in Lisbon and use metric units. Keep answers short."
        saved={saved}
        onSave={(text) => store.call('setInstructions', { text })}
      />
    </>
  )
}

function Appearance(): ReactNode {
  const chosen = useView((view) => view.theme)
  return (
    <div className="pleat-stack" role="radiogroup" aria-label="Theme">
      {THEMES.map(([theme, name]) => (
        <Check
          key={theme}
          type="radio"
          name="theme"
          checked={theme === chosen}
          onChange={() => useView.setState({ theme })}
        >
          {name}
        </Check>
      ))}
    </div>
  )
}
