import { randomUUID } from 'node:crypto'
import { mkdirSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { createService, type ServiceOptions } from 'pleat-chat/main'
import { onTestFinished } from 'vitest'
import { readExport } from '../../main/testing/read-conversation.ts'
import { quickCount, temporaryFolder } from '../service/chat.ts'

/** A service, and files to give it. Anything but text and bytes is written as JSON. */
export async function workbench(options: ServiceOptions = {}) {
  const folder = temporaryFolder()
  const service = await createService({ countTokens: quickCount, env: {}, ...options })
  onTestFinished(() => service.close())

  const bytesOf = (content: unknown) =>
    Buffer.from(
      typeof content === 'string' || content instanceof Uint8Array ? content : JSON.stringify(content),
    )
  function file(content: unknown, name = 'chat.json') {
    const path = join(folder, name)
    mkdirSync(dirname(path), { recursive: true })
    writeFileSync(path, bytesOf(content))
    return path
  }
  const exported = (id: string, format: 'messages' | 'markdown' | 'archive') =>
    readExport(service, id, format)
  const messages = async (id: string) => JSON.parse(await exported(id, 'messages'))
  const imported = (content: unknown, name?: string) => service.importFiles([file(content, name)])

  return {
    service,
    folder,
    file,
    exported,
    messages,
    imported,
    texts: async (id: string) => (await messages(id)).map((message: { content: unknown }) => message.content),
    importOne: async (content: unknown, name?: string) =>
      (await imported(content, name)).conversations[0]!.id,
    listed: async () => (await service.call('listConversations', {})).conversations,
    async upload(content: unknown) {
      const uploadId = randomUUID()
      const bytes = bytesOf(content)
      for (let offset = 0; offset === 0 || offset < bytes.length; offset += 2 ** 20) {
        await service.call('upload', {
          uploadId,
          offset,
          base64: bytes.toString('base64', offset, offset + 2 ** 20),
        })
      }
      return uploadId
    },
  }
}
