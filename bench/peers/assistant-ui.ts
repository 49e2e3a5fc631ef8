import { AssistantRuntimeImpl, ExternalStoreRuntimeCore } from '@assistant-ui/core/internal'
import type { OpenStreamStore } from '../engines/stream-store.ts'
import type { PlainMessage } from '../harness/corpus.ts'

type Stored = PlainMessage & { id: string }

const convertMessage = (message: Stored): Stored => message

/** What `useExternalStoreRuntime` does on each render, without React's own cost. */
export const externalStore: OpenStreamStore = async (history) => {
  const settled = history.map((message, index): Stored => ({ ...message, id: `m${index}` }))
  let content = ''
  let seen = ''
  const adapter = () => ({
    messages: [...settled, { id: 'reply', role: 'assistant' as const, content }],
    isRunning: true,
    convertMessage,
    onNew: async () => {},
  })
  const core = new ExternalStoreRuntimeCore(adapter())
  const { thread } = new AssistantRuntimeImpl(core)
  thread.subscribe(() => {
    const part = thread.getState().messages.at(-1)?.content[0]
    seen = part?.type === 'text' ? part.text : ''
  })
  return {
    prepare: (deltas) => async () => {
      for (const delta of deltas) {
        content += delta
        core.setAdapter(adapter())
      }
    },
    seen: () => seen,
  }
}
