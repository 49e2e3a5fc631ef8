import stripJsonComments from 'strip-json-comments'
import * as z from 'zod/mini'
import { PleatError } from '../../src/failures/failure.ts'
import { isFields } from '../../src/messages/fields.ts'

export type ServerConfig =
  | { command: string; args: string[]; env: Record<string, string>; cwd?: string }
  | { url: string; headers: Record<string, string>; sse: boolean }

const scalar = z.pipe(z.union([z.string(), z.number(), z.boolean()]), z.transform(String))
const scalars = z.nullish(z.record(z.string(), scalar))

const entry = z.object({
  command: z.optional(z.string()),
  args: z.nullish(z.array(scalar)),
  env: scalars,
  cwd: z.optional(z.string()),
  url: z.optional(z.string()),
  serverUrl: z.optional(z.string()),
  httpUrl: z.optional(z.string()),
  headers: scalars,
  type: z.optional(z.string()),
  transport: z.optional(z.string()),
  disabled: z.optional(z.boolean()),
})

const EXAMPLE = 'Expected JSON such as {"mcpServers": {"files": {"command": "npx", "args": ["…"]}}}.'

/** Takes what editors' settings files allow and READMEs show: comments, trailing commas, a fence, no outer braces. */
function parseLoosely(pasted: string): unknown {
  const text = stripJsonComments(pasted.trim().replace(/^```\w*|```$/g, '')).trim()
  try {
    return JSON.parse(
      stripJsonComments(text.startsWith('"') ? `{${text}}` : text.replace(/,$/, ''), {
        trailingCommas: true,
      }),
    )
  } catch {
    // The parser's own message quotes the text, which may hold a secret.
    throw new PleatError('invalid-input', `This is not valid JSON. ${EXAMPLE}`)
  }
}

/** Some apps take the whole command line as `command`. A path stays whole, since it may hold spaces. */
function wordsOf(command: string): string[] {
  if (!/^[\w.-]+\s/.test(command)) return [command]
  return Array.from(
    command.matchAll(/"([^"]*)"|'([^']*)'|\S+/g),
    ([word, double, single]) => double ?? single ?? word,
  )
}

function toConfig(name: string, value: unknown): ServerConfig | undefined {
  const refuse = (why: string) =>
    new PleatError('invalid-input', `The server "${name.slice(0, 200)}" ${why}.`)
  if (!name || name.length > 200) throw refuse('needs a name of 1 to 200 characters')
  const parsed = z.safeParse(entry, value)
  if (!parsed.success)
    throw refuse(`has a wrong value for "${String(parsed.error.issues[0]?.path[0] ?? name)}"`)

  const { command, args, env, cwd, headers, type, transport, disabled, serverUrl, httpUrl } = parsed.data
  if (disabled) return undefined
  const [program, ...leading] = wordsOf(command?.trim() ?? '')
  if (program) return { command: program, args: [...leading, ...(args ?? [])], env: env ?? {}, cwd }
  const url = (parsed.data.url ?? serverUrl ?? httpUrl)?.trim()
  if (!url) throw refuse('needs a "command" or a "url"')
  if (!/^(?:https?:\/\/|\$\{)/i.test(url)) throw refuse('needs a "url" that starts with http:// or https://')
  const kind = (type ?? transport)?.toLowerCase()
  return { url, headers: headers ?? {}, sse: kind ? kind === 'sse' : /\/sse\/?(?:\?|$)/.test(url) }
}

/** Reads the `mcpServers` JSON that other apps use. Either every server in it is valid or none is taken. */
export function parseServers(pasted: string): [name: string, config: ServerConfig][] {
  const json = parseLoosely(pasted)
  const root = isFields(json) && isFields(json.mcp) ? json.mcp : json
  const servers = isFields(root) ? (root.mcpServers ?? root.servers ?? root) : undefined
  if (!isFields(servers)) throw new PleatError('invalid-input', EXAMPLE)
  if (typeof (servers.command ?? servers.url) === 'string')
    throw new PleatError('invalid-input', `The server needs a name. ${EXAMPLE}`)

  const configs = Object.entries(servers).flatMap(([name, value]): [string, ServerConfig][] => {
    const config = toConfig(name.trim(), value)
    return config ? [[name.trim(), config]] : []
  })
  if (configs.length === 0) throw new PleatError('invalid-input', `It names no enabled server. ${EXAMPLE}`)
  return configs
}
