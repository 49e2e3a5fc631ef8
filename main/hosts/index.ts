export { createAssetHandler } from './assets.ts'
export type { Connectable } from './connectable.ts'
export { defaultDataDir } from './data-folder.ts'
export { serveWebSocket, type WebSocketOptions } from './web-socket.ts'
