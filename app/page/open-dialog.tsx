import { CompactDialog } from 'pleat-chat/react'
import type { ReactNode } from 'react'
import type { Commands } from './commands.ts'
import { ContinueDialog } from './conversations/continue-dialog.tsx'
import { ConversationSettings } from './conversations/conversation-settings.tsx'
import { DeleteDialog } from './conversations/delete-dialog.tsx'
import { Palette } from './palette.tsx'
import { MoveDialog } from './projects/move-dialog.tsx'
import { DeleteProjectDialog, NameProjectDialog } from './projects/project-dialogs.tsx'
import { SettingsDialog } from './settings/settings-dialog.tsx'
import { ExportDialog } from './transfer/export-dialog.tsx'
import { ImportDialog } from './transfer/import-dialog.tsx'
import { closeDialog, useView } from './view.ts'

/** The dialog that the view asks for, if any. */
export function OpenDialog({ commands }: { commands: Commands }): ReactNode {
  const { dialog, conversationId } = useView()
  switch (dialog?.name) {
    case undefined:
      return null
    case 'palette':
      return <Palette commands={commands} />
    case 'settings':
      return <SettingsDialog />
    case 'import':
      return <ImportDialog projectId={dialog.projectId} />
    case 'export':
      return <ExportDialog conversation={dialog.conversation} />
    case 'conversation':
      return <ConversationSettings conversation={dialog.conversation} />
    case 'delete':
      return <DeleteDialog conversation={dialog.conversation} />
    case 'continue':
      return <ContinueDialog conversation={dialog.conversation} />
    case 'compact':
      return conversationId && <CompactDialog conversationId={conversationId} onClose={closeDialog} />
    case 'name-project':
      return <NameProjectDialog project={dialog.project} />
    case 'delete-project':
      return <DeleteProjectDialog project={dialog.project} />
    case 'move':
      return <MoveDialog from={dialog.from} to={dialog.to} conversation={dialog.conversation} />
  }
}
