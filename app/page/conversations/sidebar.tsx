import { Archive, Download, Search, Settings, SquarePen } from 'lucide-react'
import { IconButton } from 'pleat-chat/react'
import { type ReactNode, useState } from 'react'
import type { Commands } from '../commands.tsx'
import { describeKeys } from '../shortcuts.ts'
import { ConversationList } from './conversation-list.tsx'

export function Sidebar({ commands }: { commands: Commands }): ReactNode {
  const [archived, setArchived] = useState(false)

  return (
    <nav className="sidebar" aria-label="Conversations">
      <div className="brand">
        <span className="logo" /> Pleat
      </div>
      <button type="button" className="nav-item" onClick={commands.create.run}>
        <SquarePen size={16} /> {commands.create.label}
      </button>
      <button type="button" className="nav-item" onClick={commands.search.run}>
        <Search size={16} /> {commands.search.label}{' '}
        <kbd aria-hidden>{describeKeys(commands.search.keys ?? '')}</kbd>
      </button>
      <ConversationList key={String(archived)} archived={archived} />
      <div className="sidebar-foot">
        <button type="button" className="nav-item" onClick={commands.settings.run}>
          <Settings size={16} /> {commands.settings.label}
        </button>
        <IconButton icon={Download} label={commands.import.label} onClick={commands.import.run} />
        <IconButton
          icon={Archive}
          label="Show archived"
          aria-pressed={archived}
          onClick={() => setArchived(!archived)}
        />
      </div>
    </nav>
  )
}
