import { PleatError } from '../../src/failures/failure.ts'
import { ownerOf } from './presets.ts'

const NEARBY = /^(?:localhost|[\d.]+|\[[\da-f:]+\]|[^/]+:\d+)(?:\/|$)/i
const ROUTE = /\/(?:chat\/completions|responses|messages|models)$/

/** Turns an address, as people type or paste it, into a base URL. No error repeats it, since it may hold a key. */
export function parseAddress(typed: string): string {
  const text = typed.trim()
  const url = URL.parse(text.includes('://') ? text : `${NEARBY.test(text) ? 'http' : 'https'}://${text}`)
  if (!url || !['http:', 'https:'].includes(url.protocol)) {
    throw new PleatError('invalid-input', 'Give the address as a URL, such as http://localhost:11434/v1.')
  }
  if (url.username || url.password || url.search) {
    throw new PleatError(
      'invalid-input',
      'An address cannot hold a password or a query. Give the key separately.',
    )
  }
  const path = url.pathname.replace(/(?<!\/)\/+$/, '').replace(ROUTE, '')
  return path ? url.origin + path : (ownerOf(url.origin)?.baseUrl ?? url.origin)
}

export function isSameServer(a: string, b: string): boolean {
  return URL.parse(a)?.origin === new URL(b).origin
}
