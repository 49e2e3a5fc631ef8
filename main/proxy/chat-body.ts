import type { IncomingMessage } from 'node:http'
import { PleatError } from '../../src/failures/failure.ts'
import { type Fields, isFields, listOf, textOf } from '../../src/messages/fields.ts'

/** Room for a long chat with its images, which a client sends whole each turn. */
const MOST_BYTES = 256 * 1024 * 1024
/** A whole number that a double may not hold, such as a 64-bit seed. */
const LONG_NUMBER = /":\s*-?\d{16}/

/** A client's request for a chat completion. */
export interface ChatBody {
  model: string
  messages: Fields[]
  tools: Fields[]
  maxOutputTokens?: number
  /** In bytes. */
  size: number
  /** The same request with these messages: the very same bytes, if they are the client's. */
  withMessages(messages: readonly Fields[]): Buffer<ArrayBuffer>
}

export async function readChatBody(request: IncomingMessage): Promise<ChatBody> {
  const bytes = await readBytes(request)
  const fields = parse(bytes.toString())
  const given = listOf(fields.messages) as Fields[]
  if (given.length === 0)
    throw new PleatError('invalid-input', 'Give "messages" as a list of at least one message.')
  const limit = fields.max_completion_tokens ?? fields.max_tokens
  return {
    model: textOf(fields.model),
    messages: given,
    tools: listOf(fields.tools ?? fields.functions) as Fields[],
    maxOutputTokens: typeof limit === 'number' && limit > 0 ? limit : undefined,
    size: bytes.length,
    withMessages: (messages) =>
      messages.length === given.length && messages.every((message, at) => message === given[at])
        ? bytes
        : Buffer.from(JSON.stringify({ ...fields, messages })),
  }
}

async function readBytes(request: IncomingMessage): Promise<Buffer<ArrayBuffer>> {
  const tooLarge = new PleatError('over-limit', `A request may hold ${MOST_BYTES / 2 ** 20} MB.`)
  if (Number(request.headers['content-length']) > MOST_BYTES) throw tooLarge
  const chunks: Buffer[] = []
  let length = 0
  for await (const chunk of request.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
    if ((length += chunk.length) > MOST_BYTES) throw tooLarge
    chunks.push(chunk)
  }
  return Buffer.concat(chunks)
}

function parse(text: string): Fields {
  const { rawJSON } = JSON as unknown as { rawJSON: (text: string) => unknown }
  const keepDigits = (_key: string, value: unknown, context?: { source?: string }): unknown =>
    Number.isInteger(value) && !Number.isSafeInteger(value) ? rawJSON(context!.source!) : value
  let body: unknown
  try {
    body = JSON.parse(text.replace(/^\uFEFF/, ''), LONG_NUMBER.test(text) ? keepDigits : undefined)
  } catch {
    // The parser's own message would quote the conversation.
  }
  if (!isFields(body)) throw new PleatError('invalid-input', 'The body must be a JSON object.')
  return body
}
