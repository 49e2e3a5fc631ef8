import { existsSync, globSync, readFileSync } from 'node:fs'
import { mkdir, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { expect, inject, test } from 'vitest'
import { commands } from '../../src/protocol/commands.ts'
import { root } from '../app/run-pleat.ts'
import { succeed, typeCheck } from './install.ts'

const consumer = inject('consumer')
const pages = globSync(['*.md', 'docs/*.md', 'examples/*.md'], { cwd: root })
const read = (page: string) => readFileSync(join(root, page), 'utf8')
const codeIn = (page: string) =>
  [...read(page).matchAll(/^```tsx?\n([^]*?)^```$/gm)].map((match) => match[1]!)

/** What the reader is taken to have already. */
const GIVEN = `
declare const languageModel: Exclude<import('ai').LanguageModel, string>
declare const tools: import('ai').ToolSet
declare const model: import('pleat-chat').ModelOption
declare const service: import('pleat-chat/main').Service
declare const host: import('pleat-chat').HostService
declare const store: import('pleat-chat/store').ChatStore
declare const conversationId: string
declare const database: {
  read(id: string): import('pleat-chat').StoredChat
  write(id: string, changes: Partial<import('pleat-chat').StoredChat>): void
}
declare function loadState(): import('pleat-chat').CompactorState | undefined
declare function saveState(state: import('pleat-chat').CompactorState): void
declare function isOwner(cookie?: string): boolean
`

test('the code in the docs compiles against the installed package', async () => {
  const folder = join(consumer, 'docs')
  await mkdir(folder)
  await writeFile(join(folder, 'given.d.ts'), GIVEN)
  const files = pages.flatMap((page) =>
    codeIn(page).map((code, index) => ({ name: `${page.replace(/\W/g, '-')}-${index + 1}.tsx`, code })),
  )
  for (const { name, code } of files) await writeFile(join(folder, name), code)
  expect(files.length).toBeGreaterThan(10)
  await typeCheck(folder)
})

test("the guide's test passes", async () => {
  const code = codeIn('docs/embedding.md').find((block) => block.includes('checkGuarantees'))
  await writeFile(join(consumer, 'guide.ts'), code!)
  expect(await succeed(consumer, [process.execPath, 'guide.ts'])).toBe('')
})

test('the reference names every command', () => {
  const reference = read('docs/reference.md')
  expect(Object.keys(commands).filter((name) => !reference.includes(`\`${name}\``))).toEqual([])
})

test('the reference names every export of /react', () => {
  const reference = read('docs/reference.md')
  const names = read('renderer/react/index.ts').match(/(?<=[{,]\s+)(?!type )\w+/g)!
  expect(names).toContain('Thread')
  expect(names.filter((name) => !new RegExp(`\`${name}\\b`).test(reference))).toEqual([])
})

/** As GitHub names them. */
const anchorsIn = (page: string) =>
  (read(page).match(/(?<=^#+ ).*/gm) ?? []).map((heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  )

test('links between the pages lead somewhere', () => {
  const broken = pages.flatMap((page) =>
    [...read(page).matchAll(/\]\((?!\w+:)([^)#\s]*)(?:#([^)\s]+))?\)/g)]
      .filter(([, path, anchor]) => {
        const target = path ? join(page, '..', path) : page
        return !existsSync(join(root, target)) || (anchor && !anchorsIn(target).includes(anchor))
      })
      .map(([link]) => `${page}: ${link}`),
  )
  expect(broken).toEqual([])
})
