import type { ProjectPin } from '../../store/index.ts'
import { useChatState, useThread } from '../hooks.ts'

/** The project that a conversation is in, and its pin on the message at `seq`. */
export function useProjectPin(conversationId: string, seq: number): { projectId?: string; pin?: ProjectPin } {
  const projectId = useThread(conversationId, (thread) => thread.conversation.projectId)
  const pins = useChatState(({ projects }) => projects.find(({ id }) => id === projectId)?.pins)
  return { projectId, pin: pins?.find((pin) => pin.conversationId === conversationId && pin.seq === seq) }
}
