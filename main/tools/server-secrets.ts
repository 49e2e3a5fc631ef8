import { withoutKeys } from '../../src/failures/classify-report.ts'
import { PleatError } from '../../src/failures/failure.ts'
import type { Environment } from '../providers/keys.ts'
import type { ServerConfig } from './server-config.ts'

const VARIABLE = /\$\{(?:env:)?(\w+)(?::-([^}]*))?\}/g
const SECRET_FLAG = /^--?[\w-]*(?:key|(?<!max[_-])token|secret|password|auth|header)[\w-]*(?:=|$)/i
const SECRET_NAME =
  /key|(?<!max[_-])token|secret|pass|pwd|auth(?!or(?!i[sz]))|credential|cookie|session|private|header|sign|webhook|\bpin\b|_pin\b/i
const SETTING_NAME =
  /(?:^|[_-])(?:env|environment|level|mode|debug|region|lang|language|locale|tz|timezone|format|encoding|profile|host|hostname|transport|version|accept|type|timeout|ms|size|limit)$|encoding$/i
/** A switch, a small number, a path, or an address with no password and no query. */
const PLAIN_VALUE =
  /^(?:true|false|yes|no|on|off|\d{1,5}|(?:~|\.{0,2}|[a-z]:)[/\\][^=+]*|https?:\/\/[^@?#\s]+)$/i
const HIDDEN = '[hidden]'

const onlyNamesVariables = (value: string) =>
  /^(?:bearer)?\s*$/i.test(value.replace(/\$\{(?:env:)?\w+\}/g, ''))

function hideArgument(argument: string, previous = ''): string {
  if (onlyNamesVariables(argument)) return argument
  if (SECRET_FLAG.test(previous) && !previous.includes('=')) return HIDDEN
  const assigned = /^\w+=/.exec(argument)?.[0] ?? SECRET_FLAG.exec(argument)?.[0]
  if (assigned?.endsWith('='))
    return isSecret(assigned.slice(0, -1), argument.slice(assigned.length)) ? assigned + HIDDEN : argument
  if (!argument.includes('://')) return withoutKeys(argument)
  return withoutKeys(argument.replace(/\?.+/, `?${HIDDEN}`).replace(/[\da-f]{8}-[\da-f-]{27}/gi, HIDDEN))
}

function wordsOf(config: ServerConfig): string[] {
  return 'url' in config ? [config.url] : [config.command, ...config.args]
}

/** Its command line or address, fit to be shown and stored. */
export function targetOf(config: ServerConfig): string {
  return wordsOf(masked(config)).join(' ')
}

/** A named value counts as a secret unless it is plainly a setting. */
function isSecret(name: string, value: string): boolean {
  if (onlyNamesVariables(value)) return false
  const isPlain = PLAIN_VALUE.test(value) || (SETTING_NAME.test(name) && /^[\w*.,:/ -]{1,32}$/.test(value))
  return !isPlain || SECRET_NAME.test(name) || hideArgument(value) !== value
}

const valuesOf = (config: ServerConfig) => ('url' in config ? config.headers : config.env)

/** The same server with each of its words and values replaced. */
function mapConfig(
  config: ServerConfig,
  word: (word: string, previous: string | undefined) => string,
  value: (name: string, value: string) => string,
): ServerConfig {
  const [first = '', ...args] = wordsOf(config).map((each, at, words) => word(each, words[at - 1]))
  const values = Object.fromEntries(
    Object.entries(valuesOf(config)).map(([name, each]) => [name, value(name, each)]),
  )
  return 'url' in config
    ? { ...config, url: first, headers: values }
    : { ...config, command: first, args, env: values }
}

export function masked(config: ServerConfig): ServerConfig {
  return mapConfig(config, hideArgument, (name, value) => (isSecret(name, value) ? HIDDEN : value))
}

/** Puts back the secrets that an edit left hidden. A secret for one address never goes to another. */
export function unmasked(edited: ServerConfig, earlier: ServerConfig | undefined): ServerConfig {
  const originOf = (config: ServerConfig) => ('url' in config ? config.url.split('/', 3).join('/') : '')
  const source = earlier && originOf(masked(earlier)) === originOf(edited) ? earlier : undefined
  const words = source ? wordsOf(source) : []
  const known = (secret: string | undefined, name: string): string => {
    if (secret === undefined)
      throw new PleatError('invalid-input', `Enter the value of ${name} in place of ${HIDDEN}.`)
    return secret
  }
  const hiddenAs = (word: string, previous: string | undefined) =>
    words.find(
      (each, at) =>
        hideArgument(each, words[at - 1]) === word &&
        (word !== HIDDEN || hideArgument(words[at - 1] ?? '', words[at - 2]) === (previous ?? '')),
    )
  return mapConfig(
    edited,
    (word, previous) => (word.includes(HIDDEN) ? known(hiddenAs(word, previous), 'each secret') : word),
    (name, value) => (value === HIDDEN ? known(source && valuesOf(source)[name], name) : value),
  )
}

export function secretsOf(config: ServerConfig): string[] {
  const textsOf = (each: ServerConfig) => [...Object.values(valuesOf(each)), ...wordsOf(each)]
  const hidden = textsOf(masked(config))
  return textsOf(config).filter((text, at) => text !== hidden[at])
}

/** Those that are hidden even in a tool's results, where a folder or a name must stay readable. */
export function namedSecretsOf(config: ServerConfig): string[] {
  return Object.entries(valuesOf(config)).flatMap(([name, value]) => (SECRET_NAME.test(name) ? [value] : []))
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
