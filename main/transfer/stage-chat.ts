import { createHash, hash, randomUUID } from 'node:crypto'
import { continuations, type ImportedChat } from '../../src/formats/message-tree.ts'
import type { Item, MessageDraft } from '../../src/history/item.ts'
import type { TokenCounter } from '../../src/text/counter.ts'
import { countMessagePaced } from '../../src/history/count-message.ts'
import type { NewConversation, StoredConversation } from '../storage/conversations.ts'
import type { Staging } from './staging.ts'
import { itemsIn } from './stored-items.ts'
import { asTitle } from './title.ts'

const QUOTED_TITLE_LENGTH = 60

/** Where an item is, and where a branch that continues it starts: past any compaction rows after it. */
interface Place {
  branchId: number
  next: number
}

export interface Staged {
  id: string
  duplicate: boolean
}

/** Writes a conversation or, if an earlier export of it is here, only the messages that it lacks. */
export async function stageChat(chat: ImportedChat, staging: Staging, count: TokenCounter): Promise<Staged> {
  const { store } = staging
  const sourceKey = chat.sourceId ?? (await contentKey(chat, staging))
  const [earlier] = store.conversations.findBySource(sourceKey)
  if (earlier && !chat.sourceId) return { id: earlier.id, duplicate: true }

  const id = earlier?.id ?? randomUUID()
  const known = earlier ? await placesIn(id, staging) : new Map<string, Place>()
  const ids: string[] = []
  const places: (Place | undefined)[] = []
  const added = new Map<number, Item>()
  for (const [index, { parent, message }] of chat.nodes.entries()) {
    const itemId = itemIdOf(ids[parent] ?? id, message)
    ids.push(itemId)
    places.push(known.get(itemId))
    if (!places[index]) {
      added.set(
        index,
        Object.assign(message, { id: itemId, seq: 0, tokens: await countMessagePaced(message, count) }),
      )
    }
    await staging.pace(index / chat.nodes.length / 2)
  }
  if (added.size === 0) return { id, duplicate: true }

  const fields = describe(chat, added)
  const holderId = earlier ? randomUUID() : id
  const createHolder = (source: NewConversation['source']): StoredConversation =>
    earlier
      ? staging.create({ id: holderId, source }, 'placeholders')
      : staging.create({ ...fields, sourceKey, id, source })
  const continues = await continuations(chat, staging.pace)
  function* write(): Generator<void> {
    let isFirst = true
    for (const [index, item] of added) {
      const { parent } = chat.nodes[index]!
      const before = places[parent]
      let branchId = before && added.has(parent) && continues[index] ? before.branchId : undefined
      if (branchId === undefined) {
        const source = before && { from: store.branches.history(before.branchId), at: before.next }
        branchId = isFirst ? createHolder(source).branchId : store.branches.create(holderId, source).branchId
        isFirst = false
      }
      item.seq = before?.next ?? 0
      store.items.put(branchId, item)
      places[index] = { branchId, next: item.seq + 1 }
      yield
    }
    const { branchId } = places[chat.shown]!
    if (earlier) {
      const shownBranchId = added.has(chat.shown) ? branchId : undefined
      staging.grow({
        conversationId: id,
        placeholderId: holderId,
        shownBranchId,
        updatedAt: fields.updatedAt,
      })
    } else {
      store.conversations.update(id, { branchId })
      store.branches.markShown(id, branchId)
    }
  }
  await staging.saveLongTextsOf(added.values())
  await staging.write(write(), added.size)
  await staging.saveImagesOf(added.values())
  return { id, duplicate: false }
}

/** The same message after the same messages gets the same id from any export. An erased one keeps it, and stays erased. */
function itemIdOf(parentId: string, message: MessageDraft): string {
  return hash('sha256', `${parentId} ${message.role} ${message.externalId} ${message.text}`, 'hex').slice(
    0,
    16,
  )
}

/** A file that has no id of its own is the same conversation only if all of it is the same. */
async function contentKey(chat: ImportedChat, { pace }: Staging): Promise<string> {
  const digest = createHash('sha256').update(chat.title)
  for (const { parent, message } of chat.nodes) {
    const files =
      message.role === 'user' ? message.attachments?.map((file) => ({ ...file, id: '' })) : undefined
    digest.update(JSON.stringify({ ...message, parent, attachments: files }))
    await pace()
  }
  return `content:${digest.digest('hex')}`
}

async function placesIn(conversationId: string, staging: Staging): Promise<Map<string, Place>> {
  const { branches } = staging.store
  const holders = [conversationId, ...staging.growthOf(conversationId).map((growth) => growth.placeholderId)]
  const places = new Map<string, Place>()
  for (const branch of holders.flatMap((holder) => branches.of(holder))) {
    const history = branches.history(branch.id)
    let last: Place | undefined
    for (const item of itemsIn(history, { from: branch.fork, to: history.length })) {
      if (item.role !== 'compaction')
        places.set(item.id, (last = { branchId: branch.id, next: item.seq + 1 }))
      else if (last) last.next = item.seq + 1
      await staging.pace()
    }
  }
  return places
}

function describe(chat: ImportedChat, items: ReadonlyMap<number, Item>): NewConversation {
  // The list is ordered by these as text, so they are in UTC.
  const utc = (date: string | undefined): string | undefined => date && new Date(date).toISOString()
  const createdAt = utc(
    chat.createdAt ?? chat.nodes.find((node) => node.message.createdAt)?.message.createdAt,
  )
  const updatedAt = utc(
    chat.updatedAt ?? chat.nodes.findLast((node) => node.message.createdAt)?.message.createdAt,
  )
  const opening = chat.title.trim()
    ? undefined
    : items.values().find((item) => item.role === 'user' && item.text.trim())
  const title = opening ? asTitle(opening.text, QUOTED_TITLE_LENGTH) : asTitle(chat.title)
  return { title, titleItemId: opening?.id, createdAt, updatedAt, archived: chat.archived }
}
