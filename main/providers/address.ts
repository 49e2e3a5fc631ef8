import { PleatError } from '../../src/failures/failure.ts'
import { ownerOf } from './presets.ts'

/** An address without a scheme is plain HTTP if it looks like a server of one's own. Ports such as 8443 are for HTTPS. */
const NEARBY = /^(?:localhost|[\d.]+|\[[\da-f:]+\]|[^/]+:\d+(?<!443))(?:\/|$)/i
const ROUTE = /\/(?:chat\/completions|responses|messages|models|api\/(?:chat|generate|tags))$/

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

const LOOPBACK = /^(?:(?:.+\.)?localhost|127(?:\.\d+){3}|0\.0\.0\.0|\[::1\])$/
/** Private, link-local and shared ranges, and names that no public resolver knows. */
const PRIVATE =
  /^(?:(?:10\.\d+|192\.168|169\.254|172\.(?:1[6-9]|2\d|3[01])|100\.(?:6[4-9]|[7-9]\d|1[01]\d|12[0-7]))\.\d+\.\d+|\[f[cde][\da-f]{2}:.*|[\w-]+|.+\.(?:local|lan|internal|home\.arpa))$/

export function isLoopback(url: string | URL): boolean {
  return LOOPBACK.test(new URL(url).hostname)
}

export function isOnPrivateNetwork(url: string): boolean {
  return isLoopback(url) || PRIVATE.test(new URL(url).hostname)
}

export function isSameServer(a: string, b: string): boolean {
  return URL.parse(a)?.origin === new URL(b).origin
}
