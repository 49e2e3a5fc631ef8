import type { Services } from '../conversation/services.ts'
import type { Continuation, StoredConversation } from '../storage/conversations.ts'

// This file alone decides which conversation may be sent text from which (J1).

export type BorderContext = Pick<Services, 'store' | 'models'>

export interface Predecessor {
  link: Continuation
  source: StoredConversation
}

export function mayRead(
  context: BorderContext,
  asker: StoredConversation,
  source: StoredConversation,
): boolean {
  if (asker.id === source.id) return true
  if (source.heldLocally && withholdsLocal(context, asker)) return false
  if (asker.projectId !== undefined && asker.projectId === source.projectId) return true
  return predecessorsOf(context, asker).some(({ source: { id } }) => id === source.id)
}

/** Whether conversations that were held with a local model are kept from this one, as it sends to a hosted model. */
export function withholdsLocal({ store, models }: BorderContext, asker: StoredConversation): boolean {
  if (store.projects.find(asker.projectId)?.shareLocal !== false) return false
  const { chat, writer, compressor } = models.choose(asker.model)
  const readers = [chat, writer?.modelLimits.profile, compressor?.modelLimits.profile]
  return readers.some((profile) => profile && !profile.local)
}

/** The conversations that this one was continued from and may still read, nearest first. */
export function predecessorsOf(context: BorderContext, asker: StoredConversation): Predecessor[] {
  const chain: Predecessor[] = []
  for (let link = asker.continuedFrom; link; link = chain.at(-1)!.source.continuedFrom) {
    // An import can bring a deleted conversation back under its id, on other branches.
    const source = context.store.branches.holds(link) && context.store.conversations.find(link.conversationId)
    // Only a backup that someone edited can hold a loop.
    if (!source || chain.some((known) => known.source.id === source.id)) break
    if (source.heldLocally && withholdsLocal(context, asker)) break
    chain.push({ link, source })
  }
  return chain
}
