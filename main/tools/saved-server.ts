import * as z from 'zod/mini'
import { id } from '../../src/protocol/fields.ts'
import { parseServers, type ServerConfig } from './server-config.ts'
import { masked, targetOf } from './server-secrets.ts'

/** A tool server as the database holds it: never with a secret. */
export interface SavedServer {
  name: string
  target: string
  /** Absent when it holds a secret: then all of it is in the key store. */
  config?: ServerConfig
  /** In place of `config`, with each secret hidden. */
  masked?: ServerConfig
  /** The tools that run without asking, by the name that the model calls. */
  allowed: string[]
  /** It came from a backup. Until the user confirms it, it is not started and `allowed` is only a proposal. */
  unconfirmed?: boolean
}

/** As the user would paste it. */
export function jsonOf(name: string, config: ServerConfig): string {
  const entry =
    'url' in config ? { url: config.url, type: config.sse ? 'sse' : 'http', headers: config.headers } : config
  const isEmpty = (value: unknown) => typeof value === 'object' && Object.keys(value ?? {}).length === 0
  const fields = Object.entries(entry).filter(([, value]) => !isEmpty(value))
  return JSON.stringify({ mcpServers: { [name]: Object.fromEntries(fields) } }, undefined, 2)
}

const anyConfig = z.optional(z.looseObject({ sse: z.optional(z.boolean()) }))
const restoredServer = z.object({
  name: id,
  target: z.string().check(z.maxLength(10_000)),
  config: anyConfig,
  masked: anyConfig,
  allowed: z.array(id).check(z.maxLength(500)),
})

function readServer(value: unknown): SavedServer[] {
  try {
    const { name, target, allowed, ...configs } = z.parse(restoredServer, value)
    const given = configs.config ?? configs.masked
    if (!given) return [{ name, target, allowed, unconfirmed: true }]
    const entry = { ...given, type: given.sse ? 'sse' : 'http' }
    // What is shown for the user's yes is derived from what would run.
    return parseServers(JSON.stringify({ mcpServers: { [name]: entry } })).map(([parsedName, config]) => ({
      name: parsedName,
      target: targetOf(config),
      ...(configs.config ? { config } : { masked: masked(config) }),
      allowed,
      unconfirmed: true,
    }))
  } catch {
    return []
  }
}

/** A backup's servers, unconfirmed. What is not valid is left out. */
export function restoredServers(value: unknown): SavedServer[] {
  return Array.isArray(value) ? value.slice(0, 200).flatMap(readServer) : []
}
