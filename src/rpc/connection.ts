import * as z from 'zod/mini'
import { type Failure, failure, toFailure } from '../failures/failure.ts'
import { LIMITS } from '../limits.ts'
import type { Channel } from '../protocol/channel.ts'
import { APP_STREAM } from '../protocol/events.ts'
import type { ServiceFrame } from '../protocol/frames.ts'
import type { Dispatch } from './dispatch.ts'
import type { Events } from './events.ts'

const commandFrame = z.object({
  id: z.string().check(z.maxLength(200)),
  command: z.string(),
  input: z.unknown(),
})
const namesConversation = z.object({ conversationId: z.string().check(z.maxLength(200)) })

/** Serves one client: runs its commands, and sends it the streams that it has opened. Returns how to stop. */
export function serveChannel(channel: Channel, dispatch: Dispatch, events: Events): () => void {
  const streams = new Set<string>()
  let open = true
  const send = (frame: ServiceFrame): void => {
    if (open) channel.send(JSON.stringify(frame))
  }

  async function onFrame(text: string): Promise<void> {
    const frame = decode(text)
    if ('failure' in frame) return send(frame)
    const { id, command, input } = frame
    const conversationId = namesConversation.safeParse(input).data?.conversationId
    // Subscribing comes first: events from before the snapshot are harmless, and a gap after it is not.
    if (command === 'hello') streams.add(APP_STREAM)
    if (command === 'open' && conversationId) streams.add(conversationId)
    if (command === 'close' && conversationId) streams.delete(conversationId)
    try {
      send({ id, result: (await dispatch(command, input, id)) ?? null })
    } catch (error) {
      if (command === 'open' && conversationId) streams.delete(conversationId)
      send({ id, failure: toFailure(error) })
    }
  }

  const unsubscribe = events.subscribe({ wants: (stream) => streams.has(stream), shows: true, deliver: send })
  // A reply that cannot be sent has nobody to report to.
  const stopListening = channel.listen({ onFrame: (text) => void onFrame(text).catch(() => {}) })
  return () => {
    open = false
    unsubscribe()
    stopListening()
  }
}

function decode(text: unknown): z.infer<typeof commandFrame> | { id: string; failure: Failure } {
  if (typeof text !== 'string')
    return { id: '', failure: failure('invalid-input', 'A frame must be JSON text.') }
  // So that even a frame that is refused unread gets its answer.
  const id = /^\{"id":"([\w-]{1,200})"/.exec(text.slice(0, 220))?.[1] ?? ''
  if (text.length > LIMITS.frameLength) {
    return { id, failure: failure('over-limit', `A frame may hold ${LIMITS.frameLength} characters.`) }
  }
  if (isTooDeep(text))
    return { id, failure: failure('over-limit', `A frame may nest ${LIMITS.nesting} levels.`) }
  try {
    return commandFrame.parse(JSON.parse(text))
  } catch {
    return { id, failure: failure('invalid-input', 'The frame is not a command.') }
  }
}

/** Checked before parsing, which would otherwise build millions of nested arrays first. */
function isTooDeep(json: string): boolean {
  let depth = 0
  let inString = false
  const marks = /\\.|["[\]{}]/g
  for (let mark = marks.exec(json); mark; mark = marks.exec(json)) {
    if (mark[0] === '"') inString = !inString
    else if (inString) continue
    else if (mark[0] === ']' || mark[0] === '}') depth--
    else if (++depth > LIMITS.nesting) return true
  }
  return false
}
