// Every function here takes an error's text as `classifyError` normalises it: lower case, words apart.

function firstNumber(text: string, patterns: RegExp[]): number | undefined {
  for (const pattern of patterns) {
    const found = Number(pattern.exec(text)?.[1])
    if (found > 0) return found
  }
  return undefined
}

// From the most telling to the least. A number in brackets after a bare "limit" is MiniMax's error code.
const WINDOW = [
  /\bn ctx ?[=:(] ?(\d+)/,
  /\d \+ \d+ > (\d+)/,
  /(?:context (?:length|window|size|limit)|(?:prompt|input|sequence) length(?= is| of)|model len(?:gth)?|max length)(?: (?:is|of|only|limit|for this model|for the model|in tokens))* ?[(:=]? ?(?:max total tokens=)?(\d+)\b(?!\)?(?: tokens?)?\)? (?:exceeds|is ))/,
  /\b(\d+) (?:maximum|(?:tokens? )?(?:context|limit))/,
  /\d(?: tokens)? > (\d+)/,
  /(?:limit(?! \()|maximum|allowed|max size|context(?= \()|max tokens for this model)(?: (?:is|of|length|tokens?|size))* ?[(:]? ?(\d+)/,
  /(?:<=|\[1,|at most|up to|only|less than|cannot exceed|must not exceed) ?(\d+)/,
  /(?:最大|上限|限制)\D{0,12}(\d+)/,
]

const PROMPT = [
  /\bn (?:prompt tokens|keep) ?[=:(] ?(\d+)/,
  /\b(\d+) \+ \d+ >/,
  /\b(\d+) inputs? tokens/,
  /\b(\d+)(?: tokens)? > \d/,
  /(?:resulted in|contains|has|have|needs|received|requested(?: about| a total of)?|keep the first|current length is|given|got):?(?: at least)? (\d+)/,
  /\b(?:input|prompt|request)(?: \(?(?:tokens?|count|length|of|is|too long:))* \(?(\d+)/,
]

export function statedWindow(text: string): number | undefined {
  return firstNumber(text, WINDOW)
}

/** Leaves out the reserved output wherever the error tells the two apart. */
export function statedPrompt(text: string): number | undefined {
  const parts = [
    ...text.matchAll(
      /\b(\d+) (?:tokens )?(?:in|of|from) (?:the |your )?(?:messages|prompt|functions|(?:\w+ )?input)/g,
    ),
  ]
  if (parts.length > 0) return parts.reduce((sum, part) => sum + Number(part[1]), 0)
  const prompt = firstNumber(text, PROMPT)
  return prompt === statedWindow(text) ? undefined : prompt
}

const OUTPUT_CAP = [
  /(?:<=|\[1,|at most|or equal to|between \d+ and|from \d+ \(inclusive\) to|not exceed|cannot exceed|up to) ?(\d+)/,
  /\d > (\d+)/,
  /(?:limit|maximum|limited|allowed|less than)(?: (?:is|of|to|value|output|tokens|allowed))* ?[(:]? ?(\d+)/,
]

export function statedOutputCap(text: string): number | undefined {
  const cap = firstNumber(text, OUTPUT_CAP)
  return cap && text.includes(`${cap} (exclusive)`) ? cap - 1 : cap
}

/** By how much one request alone is over a per-minute cap. Negative if it is within it, so that waiting helps. */
export function statedExcess(text: string): number | undefined {
  const cap = firstNumber(text, [/limit:? (\d+)/])
  const requested = firstNumber(text, [/requested:? ~?(\d+)/])
  return cap && requested ? requested - cap : undefined
}

export function isOverRateCap(text: string): boolean {
  const excess = statedExcess(text)
  return excess === undefined ? text.includes('request too large') : excess > 0
}

export function statedAffordable(text: string): number | undefined {
  return firstNumber(text, [/can only afford (\d+)/])
}

const UNIT_MS: Record<string, number> = {
  ms: 1,
  mil: 1,
  s: 1000,
  sec: 1000,
  m: 60_000,
  min: 60_000,
  h: 3_600_000,
}

export function statedWait(text: string, headers: Record<string, unknown>): number | undefined {
  const header = headers['retry-after']
  const candidates = [
    Number(headers['retry-after-ms']),
    Number(header) * 1000,
    typeof header === 'string' ? Date.parse(header) - Date.now() : NaN,
  ]
  const phrase = /(?:(?:try again|retry) (?:in|after) |retry ?delay=)(\d[\w. ]{0,24})/.exec(text)?.[1] ?? ''
  const spans = [...phrase.matchAll(/(\d+(?:\.\d+)?) ?(ms|mil|sec|min|[smh])/g)]
  if (spans.length > 0) {
    candidates.push(
      spans.reduce((sum, [, count, unit = '']) => sum + Number(count) * (UNIT_MS[unit] ?? 0), 0),
    )
  }
  const wait = candidates.find((ms) => ms >= 0)
  return wait === undefined ? undefined : Math.ceil(wait)
}
