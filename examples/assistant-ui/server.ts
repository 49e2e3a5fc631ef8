import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { join } from 'node:path'
import { createAssetHandler, createService, openAiCompatibleModel, serveWebSocket } from 'pleat-chat/main'

const model = await openAiCompatibleModel({ baseUrl: process.env.BASE_URL!, model: process.env.MODEL })
const service = await createService({ dataDir: join(import.meta.dirname, 'data'), model })
const assets = createAssetHandler(join(import.meta.dirname, 'dist'))
const server = createServer((request, response) => {
  assets(new Request(`http://localhost/${request.url?.slice(1)}`))
    .then(async (file) => response.writeHead(file.status, [...file.headers]).end(await file.bytes()))
    .catch(() => response.destroy())
})

// Your own sign-in goes here. Whoever is let in sees every conversation of this service.
const token = process.env.TOKEN || crypto.randomUUID()
serveWebSocket(service, { server, authorize: (_request, query) => query.get('token') === token })
server.listen(Number(process.env.PORT ?? 0), '127.0.0.1', () => {
  console.log(`http://127.0.0.1:${(server.address() as AddressInfo).port}/#${token}`)
})
