import type { ChatStore } from 'pleat-chat/store'
import { showConversation, useView } from './view.ts'

/** Small enough that the sample needs folding. */
const SAMPLE_WINDOW = 4096

/** Something that the sample says early on, and that a summary leaves out. */
export const SAMPLE_QUESTION = 'What was the loan number?'

export async function openSample(store: ChatStore): Promise<void> {
  const { default: sample } = await import('../sample/sample-conversation.json')
  const report = await store.importFile(new File([JSON.stringify(sample)], 'sample-conversation.json'))
  for (const { id, duplicate } of report.conversations) {
    if (!duplicate) await store.call('updateConversation', { conversationId: id, window: SAMPLE_WINDOW })
    useView.setState({ tourId: id })
    showConversation(id)
  }
}
