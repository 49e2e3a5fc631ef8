import type { CallOptions, ModelObject, StreamPart } from '../../src/ai-sdk/model.ts'
import type { ModelProfile } from '../../src/context/model-profile.ts'
import type { Usage } from '../../src/history/item.ts'
import type { ReplySettings } from '../../src/protocol/settings.ts'

/** A model that the service can call. What is particular to a provider is middleware inside `languageModel`. */
export interface ChatModel extends ModelProfile, ReplySettings {
  /** A model object from any AI SDK provider. */
  languageModel: ModelObject
  /** US dollars for one call, if the price is known. */
  costOf?(usage: Usage): number | undefined
}

/** The conversation's own settings come before the model's defaults. */
export function callSettings(
  model: ReplySettings,
  conversation: ReplySettings,
): Pick<CallOptions, 'temperature' | 'reasoning'> {
  const temperature = conversation.temperature ?? model.temperature
  const reasoning = conversation.reasoningEffort ?? model.reasoningEffort
  return { ...(temperature !== undefined && { temperature }), ...(reasoning && { reasoning }) }
}

/** The `feature` of a warning whose `details` are written for the user. */
export const NOTICE = 'pleat-notice'

/** What the user must be told of a call's warnings, such as images or tools that were left out. */
export function noticeOf(
  warnings: Extract<StreamPart, { type: 'stream-start' }>['warnings'],
): string | undefined {
  const notices = warnings.flatMap((warning) =>
    warning.type === 'unsupported' && warning.feature === NOTICE ? [warning.details] : [],
  )
  return notices.join(' ') || undefined
}
