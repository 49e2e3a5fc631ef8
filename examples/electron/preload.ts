import { ipcRenderer } from 'electron'
import { forwardPorts } from 'pleat-chat/electron'

forwardPorts(ipcRenderer)
