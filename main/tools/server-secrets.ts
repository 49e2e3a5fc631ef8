import { withoutKeys } from '../../src/failures/classify-report.ts'
import { PleatError } from '../../src/failures/failure.ts'
import type { Environment } from '../providers/keys.ts'
import type { ServerConfig } from './server-config.ts'

const VARIABLE = /\$\{(?:env:)?(\w+)(?::-([^}]*))?\}/g
const SECRET_FLAG = /^--?[\w-]*(?:key|token|secret|password|auth|header)[\w-]*(?:=|$)/i
const HIDDEN = '[hidden]'

const onlyNamesVariables = (value: string) =>
  /^(?:bearer)?\s*$/i.test(value.replace(/\$\{(?:env:)?\w+\}/g, ''))

function hideArgument(argument: string, previous = ''): string {
  if (onlyNamesVariables(argument)) return argument
  if (SECRET_FLAG.test(previous) && !previous.includes('=')) return HIDDEN
  const assigned = /^\w+=/.exec(argument)?.[0] ?? SECRET_FLAG.exec(argument)?.[0]
  if (assigned?.endsWith('='))
    return onlyNamesVariables(argument.slice(assigned.length)) ? argument : assigned + HIDDEN
  if (!argument.includes('://')) return withoutKeys(argument)
  return withoutKeys(argument.replace(/\?.+/, `?${HIDDEN}`).replace(/[\da-f]{8}-[\da-f-]{27}/gi, HIDDEN))
}

function wordsOf(config: ServerConfig): string[] {
  return 'url' in config ? [config.url] : [config.command, ...config.args]
}

/** Its command line or address, fit to be shown and stored. */
export function targetOf(config: ServerConfig): string {
  return wordsOf(config)
    .map((word, at, words) => hideArgument(word, words[at - 1]))
    .join(' ')
}

/** Every value of `env` and `headers` counts, since nothing tells a secret from a setting. */
export function secretsOf(config: ServerConfig): string[] {
  const values = Object.values('url' in config ? config.headers : config.env).filter(
    (value) => !onlyNamesVariables(value),
  )
  return [
    ...values,
    ...wordsOf(config).filter((word, at, words) => hideArgument(word, words[at - 1]) !== word),
  ]
}

/** Replaces the secrets that a server repeats. A short value, such as "true", would match ordinary text. */
export function hideSecrets(text: string, secrets: string[]): string {
  return secrets
    .map((secret) => secret.replace(/^(?:bearer |[\w-]+=(?=[^=]))/i, ''))
    .filter((secret) => secret.length > 7)
    .reduce((rest, secret) => rest.replaceAll(secret, HIDDEN), text)
}

/** Fills in `${NAME}`, `${env:NAME}` and `${NAME:-default}`. */
export function withVariables(config: ServerConfig, env: Environment): ServerConfig {
  return JSON.parse(JSON.stringify(config), (_, value: unknown) => {
    if (typeof value !== 'string') return value
    if (value.includes('${input:'))
      throw new PleatError('tool-server', '(Put the value itself in place of ${input:…}.)')
    return value.replace(VARIABLE, (_match, name: string, fallback?: string) => {
      const found = env[name] ?? fallback
      if (found === undefined)
        throw new PleatError('tool-server', `(The environment variable ${name} is not set.)`)
      return found
    })
  }) as ServerConfig
}
