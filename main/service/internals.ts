import type { TokenCounter } from '../../src/text/counter.ts'
import type { OpenConversations } from '../conversation/open-conversations.ts'
import type { Store } from '../storage/store.ts'

/** How `checkGuarantees` sees inside a service without that being part of its surface. */
export const internalsOf = new WeakMap<
  object,
  { conversations: OpenConversations; store: Store; count: TokenCounter }
>()
