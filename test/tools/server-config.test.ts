import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { parseServers } from '../../main/tools/server-config.ts'
import { secretsOf, targetOf } from '../../main/tools/server-secrets.ts'
import { toolName } from '../../main/tools/tool-name.ts'

const entry = '"files": {"command": "run", "args": ["//a/*", 8, "b,]"]}'

test.each([
  `{"mcpServers": {${entry}}}`,
  `{"servers": {${entry}}, "inputs": []}`,
  `{"mcp": {"servers": {${entry}}}}`,
  `{${entry}}`,
  `{"files": {"command": "run '//a/*' 8 b,]"}}`,
  `${entry},`,
  `"mcpServers": {${entry}}`,
  `\uFEFF{\r\n  // Mine\r\n  "mcpServers": { /* all */ ${entry},\r\n},\r\n}\r\n`,
  `\`\`\`json\n{"mcpServers": {${entry}, "off": {"command": "x", "disabled": true}}}\n\`\`\``,
])('the same server is read from %j', (json) => {
  expect(parseServers(json)).toEqual([['files', { command: 'run', args: ['//a/*', '8', 'b,]'], env: {} }]])
})

test.each([
  ['{"a": {"env": {"KEY": open-sesame}}}', 'not valid JSON'],
  ['[]', 'Expected JSON'],
  ['{"mcpServers": {}}', 'no enabled server'],
  ['{"command": "run"}', 'needs a name'],
  ['{"a": {"command": "run"}, "b": {}}', '"b" needs a "command" or a "url"'],
  ['{"a": {"command": "run", "args": "open-sesame"}}', 'wrong value for "args"'],
  ['{"a": {"url": "file:///open-sesame"}}', 'http://'],
])('%s is refused with its cause, and not repeated', (json, cause) => {
  expect(() => parseServers(json)).toThrow(cause)
  expect(() => parseServers(json)).not.toThrow('sesame')
})

test.each([
  { command: 'run', args: ['--api-key', 'sesame'] },
  { command: 'run', args: ['--token=sesame'] },
  { command: 'run', args: ['--header', 'X-Key: sesame'] },
  { command: 'docker', args: ['-e', 'PASS=sesame'] },
  { command: 'docker', args: ['-e', 'GITHUB_PAT=sesame'] },
  { command: 'run', args: ['--header=/sesame'] },
  { command: 'run', args: ['postgres://me:sesame@db.test/app'] },
  { url: 'https://tools.test/mcp?k=sesame' },
  { url: `https://tools.test/${'sesame12'.repeat(4)}/mcp` },
])('the secret in %j is found and not shown', (server) => {
  const [[, config]] = parseServers(JSON.stringify({ server }))
  expect(targetOf(config)).not.toContain('sesame')
  expect(secretsOf(config)).toHaveLength(1)
})

test('an ordinary command line holds no secret', () => {
  const args = ['-y', '@modelcontextprotocol/server-filesystem', '/home/me/notes', '--token', '${TOKEN}']
  const config = { command: 'npx', args, env: {} }
  expect([targetOf(config), secretsOf(config)]).toEqual([['npx', ...args].join(' '), []])
})

test('plain settings are no secrets, in arguments as in the environment', () => {
  const args = ['run', '-e', 'NODE_ENV=production', '--max-tokens', '400']
  expect(secretsOf({ command: 'docker', args, env: { TIMEOUT_MS: '600000', MAX_TOKENS: '4000' } })).toEqual(
    [],
  )
})

test('tool names are valid for every provider, and no two tools share one', async () => {
  const name = fc.oneof(
    fc.string({ unit: fc.constantFrom('a', '_', '.'), maxLength: 4 }),
    fc.string({ unit: 'binary', maxLength: 90, size: 'max' }),
  )
  const pairs = fc.uniqueArray(fc.tuple(name, name), {
    selector: (pair) => JSON.stringify(pair),
    maxLength: 60,
    size: 'max',
  })
  const property = fc.property(pairs, (tools) => {
    const names = tools.map(([server, tool]) => toolName(server, tool))
    for (const each of names) expect(each).toMatch(/^[a-zA-Z][\w-]{0,63}$/)
    expect(new Set(names).size).toBe(tools.length)
  })
  await fc.assert(property, { seed: 1, numRuns: 50 })
})
