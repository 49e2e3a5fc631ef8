import { PleatError } from '../../src/failures/failure.ts'
import { isSameServer } from './address.ts'
import { ownerOf } from './presets.ts'

export type Environment = Record<string, string | undefined>

/** Tidies a pasted key. One that cannot go into a header is refused here, because `fetch` would quote it. */
export function parseKey(pasted: string | undefined): string | undefined {
  const key = pasted
    ?.trim()
    .replace(/^(["'])(.*)\1$/, '$2')
    .replace(/^bearer\s+/i, '')
  if (key && !/^[ -~]+$/.test(key)) {
    throw new PleatError(
      'invalid-input',
      'The API key holds a line break or an unusual character. Copy it again.',
    )
  }
  return key || undefined
}

/** A provider's variable is for that provider's own server. `OPENAI_BASE_URL` moves `OPENAI_API_KEY` elsewhere. */
export function environmentKey(baseUrl: string, env: Environment): string | undefined {
  if (env.OPENAI_BASE_URL && isSameServer(env.OPENAI_BASE_URL, baseUrl) && env.OPENAI_API_KEY) {
    return env.OPENAI_API_KEY
  }
  const variable = ownerOf(baseUrl)?.keyVariable
  if (variable === 'OPENAI_API_KEY' && env.OPENAI_BASE_URL) return undefined
  return (variable && env[variable]) || undefined
}
