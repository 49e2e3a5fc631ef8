import { globSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { parseSync } from 'vite'
import { expect, inject, test } from 'vitest'
import { manifest } from './install.ts'

const installed = join(inject('consumer'), 'node_modules/pleat-chat')

interface Declaration {
  /** Without comments. */
  code: string
  documented: boolean
}

function read(file: string) {
  const source = readFileSync(file, 'utf8')
  const { program, comments, module } = parseSync(file, source)
  const declarations = new Map<string, Declaration[]>()
  for (const statement of program.body) {
    const node = statement.type === 'ExportNamedDeclaration' ? statement.declaration : statement
    const named = node?.type === 'VariableDeclaration' ? node.declarations[0] : node
    if (!node || !named || !('id' in named) || named.id?.type !== 'Identifier') continue
    const { name } = named.id
    let code = ''
    let from = node.start
    for (const comment of comments.filter(({ start }) => start > node.start && start < node.end)) {
      code += source.slice(from, comment.start).trimEnd()
      from = comment.end
    }
    code += source.slice(from, node.end)
    const documented = source.slice(0, statement.start).trimEnd().endsWith('*/')
    declarations.set(name, [...(declarations.get(name) ?? []), { code, documented }])
  }
  const exported = module.staticExports.flatMap(({ entries }) =>
    entries.map(({ exportName }) => exportName.name!),
  )
  return { declarations, exported }
}

const entries = Object.entries<{ types?: string }>(manifest.exports).flatMap(([path, { types }]) =>
  types
    ? [{ name: join('pleat-chat', path), exported: read(join(installed, types)).exported.toSorted() }]
    : [],
)
const declarations = globSync(join(installed, 'dist/**/*.d.ts')).flatMap((file) => [
  ...read(file).declarations,
])

test('the public surface is as surface.md announces it', async () => {
  const lists = entries.map(
    ({ name, exported }) => `## ${name}\n\n${exported.map((each) => `- ${each}\n`).join('')}`,
  )
  const code = declarations.flatMap(([, overloads]) =>
    overloads.map((each) => each.code.replace(/^declare /, '')),
  )
  const report = `# Public surface

Made from the built declarations. After a deliberate change, note it in CHANGELOG.md and run \`npm run test:package -- surface -u\`.

${lists.join('\n')}
## Declarations

\`\`\`ts
${code.toSorted().join('\n')}
\`\`\`
`
  await expect(report).toMatchFileSnapshot('surface.md')
})

test('every export is documented where an editor shows it', () => {
  const documented = new Set(declarations.flatMap(([name, [first]]) => (first?.documented ? [name] : [])))
  const exported = new Set(entries.flatMap((entry) => entry.exported))
  expect(exported).toContain('createService')
  expect([...exported.difference(documented)]).toEqual([])
})
