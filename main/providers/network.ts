import type { Dispatcher } from 'undici'
import { isLoopback } from './address.ts'
import type { Environment } from './keys.ts'

function variable(env: Environment, name: string): string {
  return env[name.toLowerCase()] || env[name] || ''
}

function proxyIn(env: Environment, name: string): string {
  const address = variable(env, name) || variable(env, 'ALL_PROXY')
  return !address || address.includes('://') ? address : `http://${address}`
}

/**
 * Node's `fetch`, through the proxy that the usual variables name, and without its limit of five minutes of silence:
 * each caller has a limit of its own. Servers on this computer are always reached directly.
 */
export function networkFetch(env: Environment = process.env): typeof fetch {
  const [httpProxy, httpsProxy] = [proxyIn(env, 'HTTP_PROXY'), proxyIn(env, 'HTTPS_PROXY')]
  let proxy: Dispatcher | undefined
  return async (input, init) => {
    const { EnvHttpProxyAgent, getGlobalDispatcher } = await import('undici')
    const route =
      (httpProxy || httpsProxy) && !isLoopback(input instanceof Request ? input.url : input)
        ? (proxy ??= new EnvHttpProxyAgent({
            httpProxy,
            httpsProxy,
            noProxy: variable(env, 'NO_PROXY'),
            proxyTunnel: false,
          }))
        : getGlobalDispatcher()
    const dispatch: Dispatcher['dispatch'] = (options, handler) =>
      route.dispatch({ ...options, headersTimeout: 0, bodyTimeout: 0 }, handler)
    return fetch(input, { ...init, dispatcher: { dispatch } } as RequestInit)
  }
}
