import { hash } from 'node:crypto'

const PLAIN_SERVER = /^[a-z][a-z\d-]*(?:_[a-z\d-]+)*$/i
const MAX_LENGTH = 64
const HASH_LENGTH = 8

/**
 * What the model calls a tool: `server__tool`, or a form with a hash where providers would refuse that. Only the
 * plain form has a double underscore, so one server's tool can never take the name, and the approval, of another's.
 */
export function toolName(server: string, tool: string): string {
  const plain = `${server}__${tool}`
  if (PLAIN_SERVER.test(server) && /^[\w-]+$/.test(tool) && plain.length <= MAX_LENGTH) return plain
  const digest = hash('sha256', JSON.stringify([server, tool])).slice(0, HASH_LENGTH)
  const readable = `mcp_${server.slice(0, 16)}_${tool}`.slice(0, MAX_LENGTH - HASH_LENGTH - 1)
  return `${readable}_${digest}`.replace(/[^a-z\d-]+/gi, '_')
}
