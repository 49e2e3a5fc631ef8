import { app, Menu, type MenuItemConstructorOptions } from 'electron'

type Role = MenuItemConstructorOptions['role']

const menuOf = (...roles: Role[]): Menu => Menu.buildFromTemplate(roles.map((role) => ({ role })))

/** The edit menu gives macOS its copy and paste keys, and Electron has no right-click menu of its own. */
export function setMenus(): void {
  const first: Role[] = process.platform === 'darwin' ? ['appMenu'] : []
  Menu.setApplicationMenu(menuOf(...first, 'fileMenu', 'editMenu', 'viewMenu', 'windowMenu'))

  app.on('browser-window-created', (_event, window) => {
    window.webContents.on('context-menu', (_event, { isEditable, selectionText }) => {
      if (isEditable) menuOf('cut', 'copy', 'paste', 'selectAll').popup({ window })
      else if (selectionText) menuOf('copy').popup({ window })
    })
  })
}
