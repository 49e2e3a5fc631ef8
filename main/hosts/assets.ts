import { readFile } from 'node:fs/promises'
import { join, resolve, sep } from 'node:path'
import mime from 'mime/lite'

const HEADERS = {
  // Nothing remote loads, so markup in a reply cannot carry the conversation away. Formulas need inline styles.
  'content-security-policy': [
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self' 'unsafe-inline'",
    "img-src 'self' data: blob:",
    "font-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
  ].join('; '),
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-resource-policy': 'same-origin',
  'referrer-policy': 'no-referrer',
  'x-content-type-options': 'nosniff',
  'x-dns-prefetch-control': 'off',
  'cache-control': 'no-cache',
}

/**
 * Serves a built page from `folder`, under a content security policy that lets it load nothing from elsewhere.
 * The handler fits Electron's `protocol.handle` and any server that speaks `Request` and `Response`.
 */
export function createAssetHandler(folder: string): (request: Request) => Promise<Response> {
  const root = resolve(folder) + sep

  async function load(url: string): Promise<Response> {
    const path = decodeURIComponent(new URL(url).pathname)
    const file = join(root, path === '/' ? 'index.html' : path)
    if (!file.startsWith(root)) return notFound()
    const type = mime.getType(file) ?? 'application/octet-stream'
    return new Response(await readFile(file), {
      headers: { ...HEADERS, 'content-type': type.startsWith('text/') ? `${type}; charset=utf-8` : type },
    })
  }

  return async ({ method, url }) =>
    method === 'GET' || method === 'HEAD'
      ? load(url).catch(notFound)
      : new Response(null, { status: 405, headers: { ...HEADERS, allow: 'GET, HEAD' } })
}

function notFound(): Response {
  return new Response('Not found', { status: 404, headers: HEADERS })
}
