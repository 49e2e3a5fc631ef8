import { existsSync } from 'node:fs'
import { cp, readFile, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { publint } from 'publint'
import { formatMessage } from 'publint/utils'
import { expect, inject, test } from 'vitest'
import { root, sample, start } from '../app/run-pleat.ts'
import { installInto, manifest, pinned, succeed, typeCheck } from './install.ts'

const scratch = inject('scratch')

const APP = `
import { createPrepareStep } from 'pleat-chat'
import { servePorts } from 'pleat-chat/electron'
import { createService } from 'pleat-chat/main'
import { createChatStore } from 'pleat-chat/store'
import { createChannelPair } from 'pleat-chat/testing'

const service = await createService({})
const channels = createChannelPair()
service.connect(channels.service)
const store = createChatStore(channels.client)
const { title }: { title: string } = await store.call('createConversation', { title: 'Installed' })
console.log(title, typeof createPrepareStep, typeof servePorts)
// @ts-expect-error The types are real, so an unknown command is an error.
store.call('unknown', {}).catch(() => {})
store.dispose()
await service.close()
`

/** A repository of the files as they are now, so that uncommitted work is tested too. */
async function gitUrl() {
  const repository = join(scratch, 'repository')
  const files = await succeed(root, ['git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard'])
  for (const file of files.split('\0').filter((path) => path && existsSync(join(root, path)))) {
    await cp(join(root, file), join(repository, file))
  }
  const git = (...args: string[]) =>
    succeed(repository, ['git', '-c', 'user.name=test', '-c', 'user.email=test@localhost', ...args])
  await git('init')
  await git('add', '.')
  await git('commit', '--no-gpg-sign', '--message', 'Test')
  return `git+${pathToFileURL(repository).href}`
}

test.each([
  ['a tarball', async () => inject('tarball')],
  ['a git URL', gitUrl],
])('installed from %s in an empty folder, the imports and the command line work', async (name, source) => {
  const folder = await installInto(join(scratch, name), [await source()])
  const unwanted = [
    'electron',
    'electron-builder',
    'node',
    'typescript',
    'vite',
    'tsdown',
    'rolldown',
    'tailwindcss',
  ]
  expect(unwanted.filter((each) => existsSync(join(folder, 'node_modules', each)))).toEqual([])

  await writeFile(join(folder, 'app.ts'), APP)
  expect(await succeed(folder, [process.execPath, 'app.ts'])).toBe('Installed function function\n')

  expect(await succeed(folder, ['pleat', 'compact', sample])).toMatch(/^before .*\nafter .*/m)
  await using server = start(join(folder, 'node_modules/.bin/pleat'), [
    'serve',
    '--data',
    join(folder, 'data'),
  ])
  expect(await (await fetch(await server.firstLine())).text()).toContain('<script type="module"')

  await succeed(folder, ['npm', 'install', '--no-audit', '--prefer-offline', ...pinned('@types/node')])
  await typeCheck(folder, ['node'])
})

const LIFE_OF_A_CONVERSATION = `
import { createService } from 'pleat-chat/main'
import { checkGuarantees, scriptedModel } from 'pleat-chat/testing'

const [dataDir, sample] = process.argv.slice(1)
const service = await createService({ dataDir, model: scriptedModel({ window: 4096 }) })
const [{ id: conversationId }] = (await service.importFiles([sample])).conversations
const steps = [['compact'], ['send', { text: 'Who brings what?' }], ['edit', { seq: 80, text: 'And?' }], ['deleteItem', { seq: 2 }]]
for (const [command, input] of steps) {
  await service.call(command, { conversationId, ...input })
  await service.settled(conversationId)
}
const broken = await checkGuarantees(service, conversationId)
await service.call('deleteConversation', { conversationId })
await service.close()
console.log(process.versions.node, broken.length)
`

test('the service works on the oldest Node that the package names', async () => {
  const version = `${manifest.engines.node.replace('>=', '')}.0`
  const folder = await installInto(join(scratch, 'oldest'), [`node@${version}`])
  const node = [join(folder, 'node_modules/.bin/node'), '--input-type=module', '-e', LIFE_OF_A_CONVERSATION]
  expect(await succeed(inject('consumer'), [...node, join(folder, 'data'), sample])).toBe(`${version} 0\n`)
})

test('publint has nothing to say', async () => {
  const tarball = new Uint8Array(await readFile(inject('tarball'))).buffer
  const { messages, pkg } = await publint({ pack: { tarball } })
  expect(messages.map((message) => formatMessage(message, pkg))).toEqual([])
})
