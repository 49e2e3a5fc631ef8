import { once } from 'node:events'
import { existsSync } from 'node:fs'
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises'
import { createServer } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { brokenRule } from '../mocks/message-rules.ts'
import { startModelServer } from '../mocks/model-server.ts'
import { pleatIn, sample } from './run-pleat.ts'

let folder: string
beforeAll(async () => void (folder = await mkdtemp(join(tmpdir(), 'pleat-cli-'))))
afterAll(() => rm(folder, { recursive: true }))

const jsonLines = (text: string) =>
  text
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line))

test('a conversation is imported, inspected, compacted and exported unchanged', async () => {
  const pleat = pleatIn(join(folder, 'whole'))
  const { title, messages } = JSON.parse(await readFile(sample, 'utf8'))
  const imported = JSON.parse((await pleat(['import', sample, '--json'])).stdout)
  expect(imported).toEqual([{ id: expect.any(String), title, items: messages.length }])
  const { id } = imported[0]
  const context = async (...args: string[]) =>
    jsonLines((await pleat(['context', id, '--window', '4096', '--json', ...args])).stdout)

  const [first, second] = await context('--next', 'First question?', '--next', 'Second question?')
  expect(first.provisional).toBe(true)
  expect(first.messages.at(-1).content).toMatch(/First question\?$/)
  expect(JSON.stringify(second)).not.toContain('First question?')

  const compacted = await pleat(['compact', id.slice(0, 8), '--window', '4096'])
  expect(compacted.stdout).toMatch(/^before +█+▒+ .*\nafter +█+·+ .*\nFolded into the quick summary/m)

  const [[request], stats, exported] = await Promise.all([
    context(),
    pleat(['stats', id, '--json']),
    pleat(['export', id, '--format', 'messages']),
  ])
  expect(Object.keys(request)).toEqual(['messages', 'tokens'])
  expect(request.tokens).toBeLessThan(2048)
  expect(brokenRule([...request.messages, { role: 'user', content: 'Next' }])).toBeUndefined()
  expect(JSON.parse(stats.stdout)).toMatchObject([{ trigger: 'manual', outcome: 'quick', window: 4096 }])
  expect(JSON.parse(exported.stdout)).toEqual(messages)
})

test('compacting a file and reading store nothing', async () => {
  const pleat = pleatIn(join(folder, 'untouched'))
  const [compacted, listed] = await Promise.all([
    pleat(['compact', sample, '--json']),
    pleat(['list', '--json']),
  ])
  const { before, after, summary } = JSON.parse(compacted.stdout)
  expect(after).toBeLessThan(before / 2)
  expect(summary).not.toBe('')
  expect(listed).toEqual({ stdout: '[]\n', stderr: '', status: 0 })
  expect(existsSync(join(folder, 'untouched'))).toBe(false)
})

test('piped chat goes on after a failed turn, keeps a partial reply and exits with 1', async () => {
  await using server = await startModelServer({ key: 'sk-piped' })
  server.enqueue(
    'One.',
    { error: { status: 400, message: 'Not today.' } },
    { text: 'Half', ending: 'broken' },
    'Last.',
  )
  const { stdout, stderr, status } = await pleatIn(join(folder, 'piped'))(
    ['chat', '--base-url', server.baseUrl, '--model', 'mock', '--window', '2048'],
    {
      input: `\uFEFFfirst\r\n\r\nsecond\r\n${'large '.repeat(3000)}\nthird\n/compact`,
      env: { PLEAT_API_KEY: 'sk-piped' },
    },
  )
  expect([stdout, status]).toEqual(['One.\nHalf\nLast.\n', 1])
  expect(stderr).toMatch(
    /line 3: .*Not today[^]*line 4: .*larger than the model[^]*line 5: .*connection broke/,
  )
  expect(server.requests[0]!.messages.at(-1)!.content).toMatch(/^\[Today is [^\n]+\n\nfirst$/)
  expect(server.requests.at(-1)!.messages.at(-1)!.content).toBe('/compact')
})

test('while one process writes, another can read but not write, and the lock dies with it', async () => {
  const pleat = pleatIn(join(folder, 'locked'))
  const taken = createServer().listen(7531, '127.0.0.1').unref()
  await once(taken, 'listening').catch(() => {})
  await using serving = pleat.start(['serve'])
  expect(await serving.firstLine()).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/#token=\S+$/)
  const [writer, reader, mistyped] = await Promise.all([
    pleat(['import', sample]),
    pleat(['list']),
    pleat(['compact', 'missing.json']),
  ])
  expect(mistyped).toMatchObject({ status: 1, stderr: expect.stringContaining('missing.json') })
  expect(writer).toMatchObject({ status: 1, stdout: '', stderr: expect.stringContaining('Another Pleat') })
  expect(reader.status).toBe(0)

  serving.child.kill('SIGKILL')
  taken.close()
  expect(await serving.stderr).toContain('Port 7531 is taken')
  await serving.status
  const long = join(folder, 'long.json')
  await writeFile(long, JSON.stringify([{ role: 'user', content: 'A long message. '.repeat(50_000) }]))
  const [id] = (await pleat(['import', long])).stdout.split('\t')

  // As in `pleat export ID | head`.
  await using exporting = pleat.start(['export', id!])
  await once(exporting.child.stdout, 'data')
  exporting.child.stdout.destroy()
  expect([await exporting.status, await exporting.stderr]).toEqual([0, ''])
})

test.concurrent.each([
  [['compact', 'missing'], 'neither a file nor a conversation id'],
  [['chat'], 'No model is connected'],
  [['chat', '--window', '4k'], 'whole number'],
  [['list', '--data', ''], 'It is empty'],
  [['export', 'x', '--format', 'pdf'], 'messages, markdown, archive'],
])('pleat %j fails and says why', async (args, cause) => {
  const result = await pleatIn(join(folder, `bad-${args.join('')}`))(args)
  expect(result).toMatchObject({ status: 1, stdout: '', stderr: expect.stringContaining(cause) })
})

test('a project is made by name, backed up and restored, and a failed import makes none', async () => {
  const [pleat, other] = [pleatIn(join(folder, 'projects')), pleatIn(join(folder, 'restored'))]
  const backup = join(folder, 'backup.json')
  await using server = await startModelServer({ window: 8192 })
  expect((await pleat(['import', backup, '--project', 'Lost'])).status).toBe(1)
  await pleat(['import', sample, '--project', 'Fair'])
  await pleat(['chat', '--project', 'fair', '--base-url', server.baseUrl], {
    input: 'What was the loan number?',
  })
  expect(server.requests.at(-1)!.text).toContain('planning a repair fair')

  expect(await pleat(['backup', backup])).toMatchObject({ status: 0, stdout: '' })
  expect(JSON.parse((await other(['import', backup, '--json'])).stdout)).toHaveLength(2)
  const [fair, lost] = await Promise.all(
    ['FAIR', 'Lost'].map((name) => other(['list', '--project', name, '--json'])),
  )
  expect(JSON.parse(fair!.stdout)).toHaveLength(2)
  expect(lost).toMatchObject({ status: 1, stderr: 'error: No project is named "Lost".\n' })
}, 30_000)
