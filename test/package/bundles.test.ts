import { writeFile } from 'node:fs/promises'
import { isBuiltin } from 'node:module'
import { join } from 'node:path'
import { gzipSync } from 'node:zlib'
import { build, type Rolldown } from 'vite'
import { expect, inject, test } from 'vitest'

const consumer = inject('consumer')

/** Bundles an entry point as a page would, and lists the packages that end up in it. */
async function bundle(name: string, source: string, external: RegExp[] = []) {
  const input = join(consumer, `bundle-${name}.js`)
  await writeFile(input, source)
  const { output } = (await build({
    root: consumer,
    configFile: false,
    logLevel: 'error',
    plugins: [
      {
        name: 'no-node',
        enforce: 'pre',
        resolveId: (id, importer) =>
          isBuiltin(id) ? Promise.reject(new Error(`${importer} imports ${id}`)) : null,
      },
    ],
    build: { write: false, rolldownOptions: { input, external, preserveEntrySignatures: 'strict' } },
  })) as Rolldown.RolldownOutput
  const chunks = output.filter((file) => file.type === 'chunk')
  const used = chunks.flatMap(({ modules }) =>
    Object.keys(modules).filter((id) => modules[id]!.renderedLength > 0),
  )
  const packages = used.flatMap((id) => /.*node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(id)?.[1] ?? [])
  return {
    packages: [...new Set(packages)].toSorted(),
    gzipped: gzipSync(chunks.map(({ code }) => code).join('')).length,
  }
}

test('/store needs no React, and is under 15 kB gzipped beyond zustand and immer', async () => {
  const { packages, gzipped } = await bundle('store', "export * from 'pleat-chat/store'", [
    /^(zustand|immer)\b/,
  ])
  console.log(`/store: ${gzipped} bytes gzipped`)
  expect(packages).toEqual(['partysocket', 'pleat-chat'])
  expect(gzipped).toBeLessThan(15_000)
})

test('/react pulls in no Node code, tokenizer or provider', async () => {
  const { packages } = await bundle('react', "export * from 'pleat-chat/react'")
  expect(packages).toContain('react')
  expect(
    packages.filter((name) => /^(ai|ws|zod|gpt-tokenizer|@ai-sdk\/.*|@pydantic\/.*)$/.test(name)),
  ).toEqual([])
})

test('the hooks bring none of the components', async () => {
  const hooks = "export { ChatProvider, useChatState, useItem, useThread } from 'pleat-chat/react'"
  const { packages } = await bundle('hooks', hooks, [/^(react|zustand|immer)\b/])
  expect(packages).toEqual(['partysocket', 'pleat-chat'])
})

test('the core bundles for a browser', async () => {
  expect((await bundle('core', "export * from 'pleat-chat'")).packages).toContain('gpt-tokenizer')
})
