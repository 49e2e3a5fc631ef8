import { join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import { app, BrowserWindow, ipcMain } from 'electron'
import OpenAI from 'openai'
import { createHostService, type StoredChat } from 'pleat-chat'
import { servePorts } from 'pleat-chat/electron'

const { BASE_URL, MODEL: model = '', WINDOW = 4096, API_KEY = 'none' } = process.env
const { completions } = new OpenAI({ baseURL: BASE_URL, apiKey: API_KEY }).chat
const db = new DatabaseSync(join(app.getPath('userData'), 'chats.db'))
db.exec(`CREATE TABLE IF NOT EXISTS chats (id PRIMARY KEY, json)`)
const load = (id: string): StoredChat & { messages: OpenAI.ChatCompletionMessageParam[] } =>
  JSON.parse(String(db.prepare('SELECT json FROM chats WHERE id = ?').get(id)?.json ?? '{"messages":[]}'))
function save(id: string, changes: Partial<StoredChat>): string {
  db.prepare('REPLACE INTO chats VALUES (?, ?)').run(id, JSON.stringify({ ...load(id), ...changes }))
  return id
}
const append = (id: string, message: object) => load(save(id, { messages: [...load(id).messages, message] }))

const service = createHostService({
  format: 'chat-completions',
  window: Number(WINDOW),
  load,
  onState: (id, state) => save(id, { state }),
  onStartSide: (parentId, inherited) =>
    save(crypto.randomUUID(), {
      messages: load(parentId).messages.slice(0, inherited),
      side: { parentId, inherited },
    }),
  async summaryModel({ instructions, prompt, signal }) {
    const messages = [{ role: 'user' as const, content: `${instructions}\n\n${prompt}` }]
    return (await completions.create({ model, messages }, { signal })).choices[0]!.message.content ?? ''
  },
  async onSend(id, content, { signal, stream }) {
    const compactor = await service.compactor(id)
    const { messages } = await compactor.prepare(append(id, { role: 'user', content }).messages, { signal })
    const reply = completions.stream({ model, messages }, { signal }).on('content', stream)
    await compactor.update(append(id, { role: 'assistant', content: await reply.finalContent() }).messages)
  },
})

const pageUrl = new URL('../dist/index.html', import.meta.url).href
const webPreferences = { preload: join(import.meta.dirname, 'preload.cjs') }
servePorts(service, { ipcMain, pageUrl })
void app.whenReady().then(() => new BrowserWindow({ webPreferences }).loadURL(pageUrl))
