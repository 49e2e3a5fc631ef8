export { createAssetHandler } from './assets.ts'
export type { Connectable } from './connectable.ts'
export { serveWebSocket, type WebSocketOptions } from './web-socket.ts'
