import type { TokenCounter } from '../../src/text/counter.ts'
import type { Models } from '../models/models.ts'
import type { Store } from '../storage/store.ts'
import type { Toolbox } from '../turns/toolbox.ts'
import type { Events } from './events.ts'
import type { ResolvedOptions } from './options.ts'

/** What every conversation of one service shares. */
export interface ServiceContext {
  options: ResolvedOptions
  store: Store
  events: Events
  models: Models
  toolbox: Toolbox
  /** Remembers recent counts. It may be called once the tokenizer has loaded, which commands that need it wait for. */
  count: TokenCounter
}
