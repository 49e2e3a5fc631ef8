import type { LanguageModel } from 'ai'
import type { ModelProfile } from '../../src/budget/model-profile.ts'
import type { Usage } from '../../src/history/item.ts'

/** A model that the service can call. What is particular to a provider is middleware inside `languageModel`. */
export interface ChatModel extends ModelProfile {
  /** Never a string, which the AI SDK would send to a gateway. */
  languageModel: Exclude<LanguageModel, string>
  /** US dollars for one call, if the price is known. */
  costOf?(usage: Usage): number | undefined
}
