import 'pleat-chat/styles.css'
import './styles/layout.css'
import './styles/sidebar.css'
import './styles/welcome.css'
import './styles/dialogs.css'
import './styles/projects.css'
import { ChatProvider } from 'pleat-chat/react'
import { createChatStore } from 'pleat-chat/store'
import { StrictMode } from 'react'
import { createRoot } from 'react-dom/client'
import { App } from './app.tsx'
import { connect } from './connect.ts'
import { SettingsDialog } from './settings/settings-dialog.tsx'
import { openDialog, openSide, showConversation, useView } from './view.ts'

const store = createChatStore(connect())
addEventListener('pagehide', () => store.saveDrafts())

// A file that is dropped beside the composer would otherwise replace the page.
for (const type of ['dragover', 'drop'] as const) {
  addEventListener(type, (event) => {
    if (event.dataTransfer?.types.includes('Files')) event.preventDefault()
  })
}

function applyTheme(): void {
  document.documentElement.dataset.theme = useView.getState().theme
}
applyTheme()
useView.subscribe(applyTheme)

createRoot(document.getElementById('root')!).render(
  <StrictMode>
    <ChatProvider
      store={store}
      onOpenSide={openSide}
      onOpenConversation={showConversation}
      onOpenSettings={() => openDialog(<SettingsDialog />)}
    >
      <App />
    </ChatProvider>
  </StrictMode>,
)
