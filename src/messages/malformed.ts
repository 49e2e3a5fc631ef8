import { PleatError } from '../failures/failure.ts'

/** What is wrong with an imported file or a host's message. Each level that it passes on the way out adds its place. */
export class Malformed extends Error {
  override readonly name = 'Malformed'
  readonly places: string[] = []

  /** Such as `chat.json, message 3: its role is missing.` */
  describe(): string {
    return `${this.places.join(', ')}: ${this.message}`
  }
}

export function at(place: string, error: unknown): unknown {
  if (error instanceof Malformed) error.places.unshift(place)
  return error
}

/** Turns a fault in a host's message into a failure that names the message. */
export function naming<Result>(index: number, read: () => Result): Result {
  try {
    return read()
  } catch (error) {
    if (!(error instanceof Malformed)) throw error
    at(`messages[${index}]`, error)
    throw new PleatError('invalid-input', `In ${error.describe()}`)
  }
}

/** A value from a file, short enough for a message. */
export function quoted(value: unknown): string {
  const json = JSON.stringify(typeof value === 'string' ? value.slice(0, 61) : value) ?? 'nothing'
  return json.length > 60 ? `${json.slice(0, 60)}…` : json
}
