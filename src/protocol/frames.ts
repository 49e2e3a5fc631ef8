import type { Failure } from '../failures/failure.ts'
import type { CommandName } from './commands.ts'
import type { EventFrame } from './events.ts'

/** From client to service. The client makes `id` and reuses it on a retry, so that the command runs once. */
export interface CommandFrame {
  id: string
  command: CommandName
  input: unknown
}

type ReplyFrame = { id: string; result: unknown } | { id: string; failure: Failure }

export type ServiceFrame = ReplyFrame | EventFrame
