/** What an error says, whatever it was wrapped in. */
export interface ErrorReport {
  /** The HTTP status, or the one that an error inside a 200 stream names. */
  status?: number
  /** The provider's own sentences. */
  sentences: string[]
  /** Error names, types and codes, and fields such as `n_ctx=4096`. */
  labels: string[]
  headers: Record<string, unknown>
}

// Only these fields are read. The others can echo the request, and the user's words must not decide the kind.
const SENTENCE_FIELDS = ['message', 'msg', 'status_msg', 'detail', 'error', 'errors', 'raw', 'responseBody']
const WRAPPER_FIELDS = [
  'lastError',
  'cause',
  'data',
  'response',
  'metadata',
  'details',
  'violations',
  'base_resp',
]
const LABEL_FIELDS = ['name', 'type', 'error_type', 'code', 'status', 'reason', 'param', 'loc', 'quotaId']
const NUMBER_FIELDS = ['n_ctx', 'n_prompt_tokens', 'retryDelay']
const STATUS_FIELDS = ['statusCode', 'status', 'code']

const MAX_SENTENCE_LENGTH = 16_000
const MAX_NODES = 200

function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null
}

/** Gateways quote the upstream error as JSON inside their own message, often after a prefix. */
function splitJson(text: string): { prefix: string; json: unknown } | undefined {
  const start = text.search(/\[?\s{0,8}\{\s{0,16}"/)
  if (start < 0) return undefined
  try {
    return { prefix: text.slice(0, start), json: JSON.parse(text.slice(start)) }
  } catch {
    return undefined
  }
}

export function readError(error: unknown): ErrorReport {
  const report: ErrorReport = { sentences: [], labels: [], headers: {} }
  let nodes = 0

  function readText(text: string): void {
    const quoted = isWebPage(text.trimStart()) ? undefined : splitJson(text)
    const sentence = (quoted?.prefix ?? text).slice(0, MAX_SENTENCE_LENGTH).trim()
    if (sentence) report.sentences.push(sentence)
    if (quoted) read(quoted.json)
  }

  function readFields(fields: Record<string, unknown>): void {
    for (const field of STATUS_FIELDS) {
      const value = fields[field]
      const status = isRecord(value) ? NaN : Number(value)
      if (status >= 400 && status < 600) report.status ??= status
    }
    for (const field of LABEL_FIELDS) {
      report.labels.push(...[fields[field]].flat().filter((label) => typeof label === 'string'))
    }
    for (const field of NUMBER_FIELDS) {
      const value = fields[field]
      if (typeof value === 'number' || typeof value === 'string') report.labels.push(`${field}=${value}`)
    }
    if (isRecord(fields.responseHeaders)) report.headers = fields.responseHeaders

    // These quote the chunk that the client could not read, which may be the model's own text.
    if (fields.name === 'AI_TypeValidationError') return read(fields.value)
    if (fields.name === 'AI_JSONParseError') return
    if (fields.name === 'AI_RetryError') return read(fields.lastError)
    for (const field of [...SENTENCE_FIELDS, ...WRAPPER_FIELDS]) read(fields[field])
  }

  function read(value: unknown): void {
    if (value == null || ++nodes > MAX_NODES) return
    if (typeof value === 'string') readText(value)
    else if (Array.isArray(value)) value.forEach(read)
    else if (isRecord(value)) readFields(value)
  }

  read(error)
  return report
}

const KEY_LIKE = [
  /\b(?:sk|gsk|xai|hf|pk|csk|pplx|nvapi)[-_][\w*.-]{6,}|\bAIza[\w-]+/g,
  /(?<=\b(?:bearer|basic) )[\w.~+/=-]{8,}/gi,
  /(?<=(?:key|secret|password|access_token)(?: provided)?["']?(?:=|: ?)["']?)[^\s"'&,]{6,}/gi,
  /(?<=:\/\/)[^\s/@]{1,200}(?=@)/g,
  /[\w-]{0,40}[a-z\d]{24}[\w-]*/gi,
]

export function withoutKeys(text: string): string {
  return KEY_LIKE.reduce((rest, pattern) => rest.replace(pattern, '[hidden]'), text)
}

export function isWebPage(text: string): boolean {
  return /^<(?:[!?]|(?:html|head|body|title|meta|script|div|h1)\b)/i.test(text)
}

const QUOTE_LENGTH = 400

/** The most telling of the provider's sentences, fit to be shown and stored. */
export function quoteOf({ sentences, status }: ErrorReport): string | undefined {
  const longest = sentences.reduce((best, next) => (next.length > best.length ? next : best), '')
  const page = sentences.find(isWebPage)
  const title = page && /<title[^>]{0,200}>([^<]*)/i.exec(page)?.[1]?.trim()
  const plain = page ? `an HTML web page${title ? `, "${title}"` : ''}` : longest
  const words = withoutKeys(plain.slice(0, QUOTE_LENGTH * 2)).replace(/\s+/g, ' ')
  const clipped = words.length > QUOTE_LENGTH ? `${words.slice(0, QUOTE_LENGTH)}…` : words
  const quote = [status && `HTTP ${status}`, clipped].filter(Boolean).join(': ')
  return quote ? `(${quote})` : undefined
}
