import type { JSONValue } from 'ai'
import type { CallOptions, CurrentModel, StreamPart } from '../../../src/ai-sdk/model.ts'
import type { Feature } from '../../../src/failures/refused-feature.ts'

export interface ClientSettings {
  baseURL: string
  apiKey: string
  fetch: typeof fetch
}

/** One attempt at one request. */
export interface ModelCall {
  modelId: string
  options: CallOptions
  /** What the server is known to refuse. */
  refused: ReadonlySet<Feature>
}

/** A provider's client package, set up for one call. */
export interface Client {
  model: CurrentModel
  options: CallOptions
  /** What its stream needs before Pleat reads it. */
  mend?: Transformer<StreamPart, StreamPart>
}

/** The caller's own options come first. */
export function withDefaults(
  options: CallOptions,
  provider: string,
  defaults: Record<string, JSONValue>,
): CallOptions {
  const own = { ...defaults, ...options.providerOptions?.[provider] }
  return { ...options, providerOptions: { ...options.providerOptions, [provider]: own } }
}
