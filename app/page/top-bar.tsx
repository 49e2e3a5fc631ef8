import { PanelLeft } from 'lucide-react'
import { IconButton } from 'pleat-chat/react'
import { type ReactNode, useEffect } from 'react'
import { toggleSidebar } from './view.ts'

export function SidebarButton(): ReactNode {
  return <IconButton icon={PanelLeft} label="Show or hide the conversation list" onClick={toggleSidebar} />
}

export function useDocumentTitle(title: string | undefined): void {
  useEffect(() => {
    document.title = title ? `${title} – Pleat` : 'Pleat'
    return () => {
      document.title = 'Pleat'
    }
  }, [title])
}
