import { createHash, hash, randomUUID } from 'node:crypto'
import { continuations, type ImportedChat } from '../../src/formats/message-tree.ts'
import type { Item, MessageDraft, UserItem } from '../../src/history/item.ts'
import { LIMITS } from '../../src/limits.ts'
import type { NewConversation } from '../storage/conversations.ts'
import type { IndexRow } from '../storage/search-index.ts'
import { isMissing } from './imported-files.ts'
import type { Staged, Staging } from './staging.ts'
import { itemsIn } from './stored-items.ts'
import { asTitle } from './title.ts'

const QUOTED_TITLE_LENGTH = 60

/** Where an item is, and where a branch that continues it starts: past any compaction rows after it. */
interface Place {
  branchId: number
  next: number
  /** The stored item, if an earlier export lacked some of its files. */
  incomplete?: UserItem
}

/** Writes a conversation or, if an earlier export of it is here, only the messages and files that it lacks. */
export async function stageChat(chat: ImportedChat, staging: Staging): Promise<Staged> {
  const { branches, conversations, items } = staging.store
  const sourceKey = chat.sourceId ?? contentKey(chat)
  await staging.catchUp(sourceKey)
  const [earlier] = conversations.findBySource(sourceKey)
  if (earlier && !chat.sourceId) return { id: earlier.id, added: 0, outcome: 'duplicate' }

  const id = earlier?.id ?? randomUUID()
  const known = earlier ? placesIn(id, staging) : new Map<string, Place>()
  const ids: string[] = []
  for (const { parent, message } of chat.nodes) ids.push(itemIdOf(ids[parent] ?? id, message))
  const places = ids.map((itemId) => known.get(itemId))
  const isNew = places.map((place) => !place)
  const fields = describe(chat, ids)
  const continues = continuations(chat)

  function put(index: number, item: Item, rows?: IndexRow[]): void {
    const { parent } = chat.nodes[index]!
    const before = places[parent]
    const branchId =
      before && isNew[parent] && continues[index] ? before.branchId : startBranch(index, before)
    item.seq = before?.next ?? 0
    items.add(branchId, item, rows)
    places[index] = { branchId, next: item.seq + 1 }
  }

  function startBranch(index: number, after: Place | undefined): number {
    const source = after && { from: branches.history(after.branchId), at: after.next }
    if (earlier) return staging.addBranch(id, source)
    return (index === 0 ? staging.create({ ...fields, sourceKey, id }) : branches.create(id, source)).branchId
  }

  function finish(): void {
    const { branchId } = places[chat.shown]!
    if (earlier) {
      const isFromFile = (item: Item): boolean => item.externalId !== undefined
      return staging.endWith(id, {
        branchId: isNew[chat.shown] ? branchId : undefined,
        updatedAt: fields.updatedAt,
        isFromFile,
      })
    }
    conversations.update(id, { branchId })
    branches.markShown(id, branchId)
  }

  let repaired = false
  for (const [index, { message }] of chat.nodes.entries()) {
    if (isNew[index]) {
      const item = Object.assign(message, { id: ids[index]!, seq: 0, tokens: 0 })
      await staging.addItem(item, (rows) => put(index, item, rows))
    } else if (await repair(id, places[index]!, message, staging)) repaired = true
    staging.progress(index / chat.nodes.length)
  }
  const added = isNew.filter(Boolean).length
  if (added > 0) await staging.queue.add(finish)
  return { id, added, outcome: !earlier ? 'new' : added > 0 || repaired ? 'updated' : 'duplicate' }
}

/** Gives a stored message the files that this export has and the earlier one lacked. */
async function repair(
  conversationId: string,
  { branchId, incomplete }: Place,
  message: MessageDraft,
  staging: Staging,
): Promise<boolean> {
  if (!incomplete?.attachments || message.role !== 'user') return false
  const attachments = [...incomplete.attachments]
  for (const [position, stored] of attachments.entries()) {
    const found = message.attachments?.[position]
    if (found && isMissing(stored) && !isMissing(found))
      attachments[position] = (await staging.addFiles([found]))[0]!
  }
  if (attachments.every((file, position) => file === incomplete.attachments![position])) return false
  const item = { ...incomplete, attachments, tokens: 0 }
  const { items } = staging.store
  const replace = (): void => {
    // The user may have deleted it meanwhile.
    if (items.read(branchId, item.seq, item.seq + 1)[0]?.role === 'user') items.put(branchId, item)
    else for (const file of attachments) staging.store.attachments.release(file.id)
  }
  await staging.queue.addItem(item, () => staging.onPublish(conversationId, replace))
  return true
}

/** The same message after the same messages gets the same id from any export. An erased one keeps it, and stays erased. */
function itemIdOf(parentId: string, { role, externalId, text }: MessageDraft): string {
  return hash('sha256', `${parentId} ${role} ${externalId} ${text}`, 'hex').slice(0, 16)
}

/** A file that has no id of its own is the same conversation only if all of it is the same. Stored keys rely on this order of fields. */
function contentKey(chat: ImportedChat): string {
  const digest = createHash('sha256').update(chat.title)
  for (const { parent, message } of chat.nodes) {
    const { role, text, createdAt, externalId, imported } = message
    const attachments = message.role === 'user' && message.attachments?.map((file) => ({ ...file, id: '' }))
    const own =
      message.role === 'tool'
        ? { callId: message.callId, toolName: message.toolName }
        : message.role === 'assistant'
          ? { toolCalls: message.toolCalls, reasoning: message.reasoning }
          : attachments && { attachments }
    digest.update(JSON.stringify({ role, text, ...own, createdAt, externalId, imported, parent }))
  }
  return `content:${digest.digest('hex')}`
}

function placesIn(conversationId: string, staging: Staging): Map<string, Place> {
  const places = new Map<string, Place>()
  for (const branch of staging.branchesOf(conversationId)) {
    const history = staging.store.branches.history(branch.id)
    let last: Place | undefined
    for (const item of itemsIn(history, { from: branch.fork, to: history.length })) {
      const incomplete = item.role === 'user' && item.attachments?.some(isMissing) ? item : undefined
      if (item.role !== 'compaction')
        places.set(item.id, (last = { branchId: branch.id, next: item.seq + 1, incomplete }))
      else if (last) last.next = item.seq + 1
    }
  }
  return places
}

function describe(chat: ImportedChat, ids: readonly string[]): NewConversation {
  const messages = chat.nodes.map((node) => node.message)
  // The list is ordered by these as text, so they are in UTC.
  const utc = (date: string | undefined): string | undefined => date && new Date(date).toISOString()
  const dates = messages.flatMap((message) => message.createdAt ?? [])
  const opening = chat.title.trim()
    ? -1
    : messages.findIndex(({ role, text }) => role === 'user' && text.trim())
  return {
    title: opening < 0 ? asTitle(chat.title) : asTitle(messages[opening]!.text, QUOTED_TITLE_LENGTH),
    titleItemId: ids[opening],
    createdAt: utc(chat.createdAt ?? dates[0]),
    updatedAt: utc(chat.updatedAt ?? dates.at(-1)),
    archived: chat.archived,
    systemPrompt: chat.systemPrompt?.slice(0, LIMITS.messageLength),
  }
}
