import type { ModelProfile } from '../../src/context/model-profile.ts'
import type { ModelInfo, ReplySettings } from '../../src/protocol/settings.ts'

/** What is known about one model of one server. */
export interface ServedModel extends ModelInfo, Pick<ModelProfile, 'concurrency' | 'toolCalling'> {}

export interface Listing {
  /** As given, or with the `/v1` that it lacked. */
  baseUrl: string
  /** The preset of the local server that answered, if it was one. */
  localKind?: string
  models: ServedModel[]
}

export function servedModel(id: string, window?: number, maxOutput?: number): ServedModel {
  return { id, window, windowSource: window ? 'server' : 'assumed', maxOutput }
}

/** What the user set for a model. */
export interface ModelSettings extends ReplySettings {
  window?: number
  maxOutput?: number
}

export function withSettings(
  model: ServedModel,
  { window, maxOutput = model.maxOutput, temperature, reasoningEffort }: ModelSettings,
): ServedModel {
  return {
    ...model,
    maxOutput,
    temperature,
    reasoningEffort,
    ...(window && { window, windowSource: 'user' }),
  }
}
