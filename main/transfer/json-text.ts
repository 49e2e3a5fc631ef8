const SLICE_LENGTH = 128 * 1024

/** An object's JSON without its last brace, so that more fields can follow. */
export function unclosed(fields: object): string {
  return JSON.stringify(fields).slice(0, -1)
}

/** One value to a line. */
export function* jsonList(values: Iterable<unknown>): Generator<string> {
  let before = '[\n'
  for (const value of values) {
    yield* json(before, value)
    before = ',\n'
  }
  yield before === ',\n' ? '\n]' : '[]'
}

/** `JSON.stringify` that takes a long text, such as a file, a slice at a time. */
function* json(before: string, value: unknown): Generator<string> {
  if (!holdsLongText(value)) return yield before + (JSON.stringify(value) ?? 'null')
  if (typeof value === 'string') {
    yield `${before}"`
    // The halves of a surrogate pair that a slice parts are escaped, and join again when read.
    for (let at = 0; at < value.length; at += SLICE_LENGTH)
      yield JSON.stringify(value.slice(at, at + SLICE_LENGTH)).slice(1, -1)
    return yield '"'
  }
  const isList = Array.isArray(value)
  let mark = before + (isList ? '[' : '{')
  for (const [key, field] of Object.entries(value as object)) {
    if (field === undefined && !isList) continue
    yield* json(isList ? mark : `${mark}${JSON.stringify(key)}:`, field)
    mark = ','
  }
  yield isList ? ']' : '}'
}

function holdsLongText(value: unknown): boolean {
  if (typeof value === 'string') return value.length > SLICE_LENGTH
  return typeof value === 'object' && value !== null && Object.values(value).some(holdsLongText)
}
