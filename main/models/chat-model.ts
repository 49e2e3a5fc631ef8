import type { ModelObject } from '../../src/ai-sdk/model.ts'
import type { ModelProfile } from '../../src/context/model-profile.ts'
import type { Usage } from '../../src/history/item.ts'

/** A model that the service can call. What is particular to a provider is middleware inside `languageModel`. */
export interface ChatModel extends ModelProfile {
  /** A model object from any AI SDK provider. */
  languageModel: ModelObject
  /** US dollars for one call, if the price is known. */
  costOf?(usage: Usage): number | undefined
}
