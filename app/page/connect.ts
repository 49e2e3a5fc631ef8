import { type Channel, createElectronChannel, createWebSocketChannel } from 'pleat-chat/store'

const TOKEN_KEY = 'pleat-token'

/** Moves the token from the address bar, where it could be copied or bookmarked, to this tab's storage. */
function takeToken(): boolean {
  const token = new URLSearchParams(location.hash.slice(1)).get('token')
  if (!token) return false
  sessionStorage.setItem(TOKEN_KEY, token)
  history.replaceState(null, '', location.pathname)
  return true
}

/** The channel to whichever host served this page. */
export function connect(): Channel {
  if (location.protocol === 'app:') return createElectronChannel()
  takeToken()
  // After a restart on the same port, the new address differs only in its hash, which loads nothing by itself.
  addEventListener('hashchange', () => takeToken() && location.reload())
  const query = new URLSearchParams({ token: sessionStorage.getItem(TOKEN_KEY) ?? '' })
  return createWebSocketChannel(`ws://${location.host}/ws?${query}`)
}
