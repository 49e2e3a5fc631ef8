// Providers word "too large" in endless ways, so it is recognised by its parts: what is measured, and a bound on it.

export function anyOf(...patterns: RegExp[]): RegExp {
  return new RegExp(patterns.map((pattern) => pattern.source).join('|'))
}

const TOO_MUCH =
  /exceed|too (?:long|large|big|many|small)|(?:longer|larger|greater|more) than|overflow|not enough|no room|not fit|reached|is full|\d > \d|>= n ctx/
const BOUND = /at most|up to|less than|<=|only|max|limit|range|between|above|超|范围/

const WINDOW =
  /context ?(?:length|window|size|limit)|\bn ctx\b|model (?:max )?len|sequence length|(?:the|of) context\b/
const INPUT =
  /inputs? (?:tokens?|length|and)|\bprompt\b|\bmessages\b|(?:text|your) input|\d \+ \d|got (?:-|0)/
const OUTPUT = /max ?(?:completion |output |new )?tokens|max ?output ?tokens|(?:output|completion) tokens?/
const TOKEN_COUNT = /\d tokens|\d inputs? tokens|token count|(?:input|prompt) length|prompt is \W*\d/
const TOKENS = /\btokens\b|token (?:count|limit)|(?:input|prompt) (?:length|exceeds)/

const PLAIN_OVERFLOW = anyOf(
  /context overflow|range of input length|inputs tokens \+ max new tokens|max tokens must be at least 1, got (?:-|0)/,
  /(?:prompt|input|conversation|messages?)(?: is| are| was)? too (?:long|large)|reduce the length of the (?:input )?(?:messages|prompt)/,
  /上下文.{0,12}(?:超|长度)|超.{0,12}上下文|(?:prompt|输入|tokens?).{0,8}(?:超长|过长|超过|超出)/,
)
const BYTES = anyOf(
  /(?:entity|payload|body|content|request|image|file) (?:size )?(?:is )?too (?:large|big)|maximum length (?:is )?\d{5}/,
  /too (?:many images|much media)|(?:at most|up to|maximum of) \d+ image/,
)
const BYTE_UNIT = /\d ?[kmg]i?b\b|\bbytes\b|\bpixels\b/

/** These name a window or a token count, but a smaller request would not help. */
const NOT_THE_REQUEST = /\bmemory\b|failed to (?:load|allocate)|budget tokens|below minimum/

function isOutputLimit(text: string): boolean {
  if (!OUTPUT.test(text) || INPUT.test(text)) return false
  // An output limit that is refused for passing the window says that the window is set too high.
  if (WINDOW.test(text)) return /or equal to \d|at most \d+ (?:completion|output)/.test(text)
  return TOO_MUCH.test(text) || BOUND.test(text.replace(new RegExp(OUTPUT, 'g'), ''))
}

/** Which size, if any, an error is about. Rate limits and billing, which use the same words, must be ruled out first. */
export function sizeKindOf(
  text: string,
  status: number,
): 'overflow' | 'output-limit' | 'too-many-bytes' | undefined {
  if (NOT_THE_REQUEST.test(text)) return undefined
  const isTooMuch = TOO_MUCH.test(text)
  const isBounded = isTooMuch || BOUND.test(text)
  if (status !== 429 && isOutputLimit(text)) return 'output-limit'
  if (WINDOW.test(text) && (isTooMuch || TOKEN_COUNT.test(text))) return 'overflow'
  if (status === 429) return undefined
  if (BYTE_UNIT.test(text) && isBounded) return 'too-many-bytes'
  if (PLAIN_OVERFLOW.test(text) || (TOKENS.test(text) && isTooMuch) || (TOKEN_COUNT.test(text) && isBounded))
    return 'overflow'
  return status === 413 || BYTES.test(text) ? 'too-many-bytes' : undefined
}
