export type { ModelOption } from './ai-sdk/model.ts'
export type { CompactorEvent } from './compaction/compactor.ts'
export {
  type CompactorOptions,
  type CompactorStatus,
  createCompactor,
  type HeadlessCompactor,
} from './headless/create-compactor.ts'
export { estimateTokens } from './headless/estimate-tokens.ts'
export type { PreparedRequest, PrepareOptions } from './headless/host-request.ts'
export {
  createHostService,
  type HostService,
  type HostServiceOptions,
  type StoredChat,
} from './headless/host-service.ts'
export { createPrepareStep, type PrepareStep, type PrepareStepOptions } from './headless/prepare-step.ts'
export type { CompactorState, PrepareStepState } from './headless/state.ts'
export type { FormatName } from './messages/formats.ts'
export { type Failure, type FailureCode, PleatError, toFailure } from './failures/failure.ts'
export type { Message } from './history/item.ts'
export type { CutMetrics } from './history/records.ts'
export type { Pin } from './history/pin.ts'
export { LIMITS, PAGE_SIZE } from './limits.ts'
export type { CompactionOptions, HostPin } from './context/options.ts'
export type { Channel } from './protocol/channel.ts'
export type { CommandInput, CommandName, CommandResult } from './protocol/commands.ts'
export { APP_STREAM, type AppEvent, type EventFrame, type ThreadEvent } from './protocol/events.ts'
export type { Conversation, ItemView, ThreadSnapshot, ThreadState } from './protocol/views.ts'
export type { ImportReport } from './protocol/transfer.ts'
export type { Inspection, Meter } from './protocol/context-views.ts'
export type { FoldSource, Summarizer, SummaryReply, SummaryTask } from './context/summarizer.ts'
export type { TokenCounter } from './text/counter.ts'
