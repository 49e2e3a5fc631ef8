export type { ModelOption } from './ai-sdk/model.ts'
export { createPrepareStep, type PrepareStep, type PrepareStepOptions } from './ai-sdk/prepare-step.ts'
export type { PrepareStepState } from './ai-sdk/saved-state.ts'
export { type Failure, type FailureCode, PleatError, toFailure } from './failures/failure.ts'
export type { Message } from './history/item.ts'
export type { CutMetrics, Pin } from './history/records.ts'
export { LIMITS, PAGE_SIZE } from './limits.ts'
export type { CompactionOptions, HostPin } from './options.ts'
export type { Channel } from './protocol/channel.ts'
export type { CommandInput, CommandName, CommandResult } from './protocol/commands.ts'
export { APP_STREAM, type AppEvent, type EventFrame, type ThreadEvent } from './protocol/events.ts'
export type {
  Conversation,
  ImportReport,
  Inspection,
  ItemView,
  Meter,
  ThreadSnapshot,
  ThreadState,
} from './protocol/views.ts'
export type { FoldSource, Summarizer, SummaryReply, SummaryTask } from './summary/summarizer.ts'
export type { TokenCounter } from './tokens/counter.ts'
