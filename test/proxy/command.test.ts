import { once } from 'node:events'
import { createServer } from 'node:net'
import { expect, test } from 'vitest'
import { pleatIn } from '../app/run-pleat.ts'
import { startModelServer } from '../mocks/model-server.ts'
import { temporaryFolder } from '../service/chat.ts'

test("pleat proxy takes a free port when its own is taken, says so, and sends no key of this computer's", async () => {
  const taken = createServer().listen(7532, '127.0.0.1')
  await once(taken, 'listening').catch(() => {})
  await using server = await startModelServer({ window: 2048, listsWindow: true })
  process.env.PLEAT_API_KEY = 'sk-of-this-computer'
  await using proxy = pleatIn(temporaryFolder()).start(['proxy', '--base-url', server.origin])
  delete process.env.PLEAT_API_KEY
  const url = await proxy.firstLine()
  taken.close()

  const messages = Array.from({ length: 41 }, (_, at) => ({
    role: at % 2 ? 'assistant' : 'user',
    content: `Message ${at} is about the harbour ferry. `.repeat(8),
  }))
  const response = await fetch(`${url}/chat/completions`, {
    method: 'POST',
    body: JSON.stringify({ model: 'mock', messages }),
  })
  expect([response.status, server.requests.length > 1]).toEqual([200, true])
  expect(server.requests.filter(({ headers }) => headers.authorization)).toEqual([])
  proxy.child.kill()
  proxy.child.stdout.resume()
  expect(await proxy.stderr).toMatch(
    new RegExp(
      `^Port 7532 is taken, so this run uses ${new URL(url).port}\\.\\nConversation \\w+: compacted`,
    ),
  )
  expect(await proxy.status).toBe(0)
})
