import {
  isOverRateCap,
  statedAffordable,
  statedExcess,
  statedOutputCap,
  statedPrompt,
  statedWait,
  statedWindow,
} from './classify-numbers.ts'
import { type ErrorReport, isWebPage, quoteOf, readError } from './classify-report.ts'
import { anyOf, sizeKindOf } from './classify-size.ts'
import { type Failure, type FailureCode, failure, PleatError } from './failure.ts'

/** A failed model call. The numbers are as the provider stated them, and may be wrong. */
export interface ProviderFault {
  failure: Failure
  /** The window, with `overflow`. */
  limit?: number
  /** The size of the request without its reserved output, with `overflow`. */
  promptTokens?: number
  /** The cap on one reply, with `output-limit`. */
  maxOutput?: number
  /** The reply that the account's credit still covers. */
  affordableOutput?: number
  /** How far the request and its reserved output are over the cap, with `over-rate-cap`. */
  excessTokens?: number
  /** The cap per minute that was hit may count the whole output limit, and the error does not say by how much. */
  mayCountOutput?: boolean
  retryAfterMs?: number
  /** The provider is out of capacity, which takes longer to pass than other faults. */
  overloaded?: boolean
  /** The server refused or failed and gave no reason that we know, so it may be an overflow (R4). */
  unexplained?: boolean
}

const OUT_OF_CREDIT = anyOf(
  /insufficient (?:quota|balance|credits?|funds)|(?:more|no|out of|enough|available) credits|credit balance/,
  /spend(?:ing)? (?:limit|cap)|budget (?:has been )?exceeded|exceeded (?:\w+ )?budget|billing (?:hard|not|error)/,
  /payment required|can only afford|api usage limits|key limit exceeded|quota.{0,200}limit: 0\b|余额不足|欠费/,
)
const MONEY = /billing|credits|subscription|upgrade (?:to a paid|your plan)/
const PACE = anyOf(
  /rate ?limit|too many requests|throttl|resource (?:has been )?exhausted|\b[tr]p[md]\b|please wait/,
  /(?:tokens?|requests?) ?(?:per|\/) ?(?:sec|min|hour|day|month)|per ?(?:minute|day)|(?:daily|hourly|weekly|monthly) /,
  /retry in \d|限流|频率/,
)
const BAD_KEY = anyOf(
  /(?:invalid|incorrect|missing|expired|wrong|no|valid) (?:\w+ ){0,2}(?:api ?key|credentials)|unauthori[sz]ed|unauthenticated/,
  /api ?key (?:\w+ ){0,3}(?:invalid|not valid|expired|missing|leaked|disabled|revoked)|authentication ?(?:error|fail)/,
)
const NO_MODEL = anyOf(
  /\bmodels?\b.{0,120}(?:not found|not exist|decommissioned|no longer (?:available|supported))/,
  /(?:invalid|unknown|no such|not a valid) model|no models? (?:is |are )?loaded|unexpected endpoint/,
)

const TEMPLATE = /jinja|template|roles must alternate|(?:image|audio) input is not supported/

const CONTENT_POLICY = anyOf(
  /moderat|flagged|safety|policy|policies|content ?(?:filter|management|exists risk)|guardrail|prohibited|harmful/,
  /inappropriate|sensitive|violat|blocked|censor|data ?inspection|敏感|违规|不安全/,
)
const NOT_ALLOWED = /region|country|\blocation|permission|forbidden|access denied|not authori/
const BUSY = /overload|(?:at|over|no) capacity|unavailable|\bbusy|\bloading|maintenance/

const TOKEN_CAP = /(?<!input )tokens per min(?!.*\bused\b)/

/** Node reports a refused tunnel as an abort. */
const PROXY_REFUSAL = /proxy response \(\d+\)|proxy authentication required/
const TIMED_OUT = /timed? ?out|deadline exceeded/
const UNREACHABLE =
  /econnrefused|enotfound|eai again|e(?:host|net)unreach|connect ?timeout|cannot connect|fetch failed|failed to fetch|certificate|invalid url|net::err|redirect/
const BROKEN =
  /terminated|premature close|without a finish|process successful response|parseerror|validationerror|invalidresponse|nooutputgenerated|stream (?:ended|closed)/
const DROPPED =
  /econnreset|epipe|other side closed|socket|net::err (?:connection (?:reset|closed|aborted)|incomplete|http2|network changed|empty)/

/** The order is the point: money and pace are ruled out before size, and size before the bare status. */
function kindOf(text: string, status = 0): FailureCode {
  if (status === 407 || PROXY_REFUSAL.test(text)) return 'unreachable'
  if (status === 402 || OUT_OF_CREDIT.test(text)) return 'billing'
  if (status === 401 || BAD_KEY.test(text)) return 'key-rejected'
  if (PACE.test(text)) return isOverRateCap(text) ? 'over-rate-cap' : 'rate-limited'
  if (MONEY.test(text)) return 'billing'
  if (text.includes('quota')) return 'rate-limited'

  const size = sizeKindOf(text, status)
  if (size) return size
  if (status === 429) return 'rate-limited'

  // OpenRouter answers 404 when a model exists but cannot take images or tools.
  if (TEMPLATE.test(text) || text.includes('that support')) return 'request-refused'
  if (status === 404 || NO_MODEL.test(text)) return 'model-not-found'
  if (status === 403 && !/moderation|flagged|region|country|location/.test(text)) return 'key-rejected'
  if (status === 408 || status === 504 || status === 524) return 'timed-out'
  if (status >= 500) return 'server-error'
  if (status >= 400 || /invalid request|bad ?request|invalid ?prompt|unsupported/.test(text))
    return 'request-refused'

  if (TIMED_OUT.test(text) && !/connect ?timeout|connect etimedout|connection timed out/.test(text))
    return 'timed-out'
  if (text.includes('aborterror')) return 'cancelled'
  if (BROKEN.test(text) || DROPPED.test(text)) return 'stream-broken'
  return UNREACHABLE.test(text) ? 'unreachable' : 'server-error'
}

/** A gateway's 502 to 504 and a failed connection say nothing about the request. */
function isUnexplained(kind: FailureCode, text: string, status: number): boolean {
  if ([CONTENT_POLICY, NOT_ALLOWED, TEMPLATE, BUSY].some((known) => known.test(text))) return false
  return kind === 'request-refused'
    ? status !== 403 && status !== 451
    : kind === 'server-error' && [0, 500].includes(status)
}

/** Of a very long error, the two ends are read. */
const END_LENGTH = 2000

/** Links go, since a rate limit often links to a billing page. */
function normalise({ sentences, labels }: ErrorReport): string {
  const whole = [...new Set([...sentences, ...labels])].join(' | ')
  const clipped =
    whole.length > 2 * END_LENGTH ? `${whole.slice(0, END_LENGTH)} ${whole.slice(-END_LENGTH)}` : whole
  return clipped
    .toLowerCase()
    .replace(/https?:\/\/\S+|[`'"]/g, '')
    .replace(/(?<=\d),(?=\d{3}\b)/g, '')
    .replace(/[_\s]+/g, ' ')
}

/** Names the kind of whatever a model call threw or put into its stream. */
export function classifyError(error: unknown): ProviderFault {
  const own = [error, error instanceof Error && error.cause].find((each) => each instanceof PleatError)
  if (own) return { failure: own.failure }

  const report = readError(error)
  // A page's words are not about the request, and only these statuses on one mean what they say.
  const isPage = report.sentences.some(isWebPage)
  const text = isPage ? '' : normalise(report)
  const { status = 0 } = report
  const kind =
    isPage && status < 500 && ![408, 413, 429].includes(status) ? 'not-an-api' : kindOf(text, status)
  const fault = { failure: failure(kind, kind === 'cancelled' ? undefined : quoteOf(report)) }
  if (kind === 'overflow') return { ...fault, limit: statedWindow(text), promptTokens: statedPrompt(text) }
  if (kind === 'output-limit') return { ...fault, maxOutput: statedOutputCap(text) }
  if (kind === 'billing') return { ...fault, affordableOutput: statedAffordable(text) }
  const excessTokens = kind === 'over-rate-cap' && statedExcess(text)
  if (excessTokens) return { ...fault, excessTokens }
  return {
    ...fault,
    retryAfterMs: statedWait(text, report.headers),
    ...((kind === 'rate-limited' || kind === 'over-rate-cap') &&
      TOKEN_CAP.test(text) && { mayCountOutput: true }),
    ...((status === 529 || text.includes('overloaded error')) && { overloaded: true }),
    ...(isUnexplained(kind, text, status) && { unexplained: true }),
  }
}
