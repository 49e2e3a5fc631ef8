/** What one event of a response says. `data` is text where it is not JSON. */
export interface StreamEvent {
  data: unknown
  /** The server labelled it as an error, whatever its shape. */
  isError: boolean
}

function parse(text: string): unknown {
  try {
    return JSON.parse(text)
  } catch {
    return undefined
  }
}

/**
 * Reads server-sent events as servers really write them, which a parser that keeps to the standard would drop: with no
 * blank line between them or after the last, in an `error:` field, or as bare JSON with no field at all.
 */
export function streamEvents(): TransformStream<string, StreamEvent> {
  let line = ''
  let endedInReturn = false
  let pending: string[] = []
  let isError = false

  function endEvent(out: TransformStreamDefaultController<StreamEvent>, data?: unknown): void {
    const text = pending.join('\n').trim()
    if (text) for (const each of [data ?? parse(text) ?? text].flat()) out.enqueue({ data: each, isError })
    pending = []
    isError = false
  }

  function readLine(out: TransformStreamDefaultController<StreamEvent>): void {
    const [field = '', name] = /^(data|error|event|id|retry|):/.exec(line) ?? []
    const value = line.slice(field.length).trim()
    line = ''
    if (!field && !value) return endEvent(out)
    if (name === 'error' || (name === 'event' && value === 'error')) isError = true
    if (field && name !== 'data' && name !== 'error') return
    const data = value === '[DONE]' ? value : field || pending.length === 0 ? parse(value) : undefined
    const isWhole = data === '[DONE]' || (typeof data === 'object' && data !== null)
    if (isWhole && pending.length > 0) endEvent(out)
    if (value) pending.push(value)
    if (isWhole) endEvent(out, data)
  }

  return new TransformStream({
    transform(chunk, out) {
      const text = endedInReturn ? chunk.replace(/^\n/, '') : chunk
      endedInReturn = chunk.endsWith('\r')
      for (const [at, piece] of text.split(/\r\n?|\n/).entries()) {
        if (at > 0) readLine(out)
        line += piece
      }
    },
    flush(out) {
      readLine(out)
      endEvent(out)
    },
  })
}
