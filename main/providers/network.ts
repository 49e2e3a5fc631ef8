import type { Dispatcher } from 'undici'
import { PleatError } from '../../src/failures/failure.ts'
import { isLoopback } from './address.ts'
import type { Environment } from './keys.ts'

function variable(env: Environment, name: string): string {
  return env[name.toLowerCase()] || env[name] || ''
}

function proxyIn(env: Environment, name: string): string {
  const address = variable(env, name) || variable(env, 'ALL_PROXY')
  const url = !address || address.includes('://') ? address : `http://${address}`
  if (url && !URL.canParse(url))
    throw new PleatError('unreachable', `(${name} or ALL_PROXY is not an address.)`)
  // The agent always leaves names to a SOCKS proxy, which is all that the `h` asks for.
  return url.replace(/^socks5h:/i, 'socks5:')
}

async function proxyAgent(env: Environment): Promise<Dispatcher | undefined> {
  const [httpProxy, httpsProxy] = [proxyIn(env, 'HTTP_PROXY'), proxyIn(env, 'HTTPS_PROXY')]
  if (!httpProxy && !httpsProxy) return undefined
  const { EnvHttpProxyAgent } = await import('undici')
  return new EnvHttpProxyAgent({
    httpProxy,
    httpsProxy,
    noProxy: variable(env, 'NO_PROXY'),
    proxyTunnel: false,
  })
}

/**
 * Node's `fetch`, through the proxy that the usual variables name, and without its limit of five minutes of silence:
 * each caller has a limit of its own. Servers on this computer are always reached directly.
 */
export function networkFetch(env: Environment = process.env): typeof fetch {
  let proxy: Promise<Dispatcher | undefined> | undefined
  return async (input, init) => {
    const isDirect = isLoopback(input instanceof Request ? input.url : input)
    const route =
      (isDirect ? undefined : await (proxy ??= proxyAgent(env))) ??
      (await import('undici')).getGlobalDispatcher()
    const dispatch: Dispatcher['dispatch'] = (options, handler) =>
      route.dispatch({ ...options, headersTimeout: 0, bodyTimeout: 0 }, handler)
    return fetch(input, { ...init, dispatcher: { dispatch } } as RequestInit)
  }
}
