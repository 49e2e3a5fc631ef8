import { buffer } from 'node:stream/consumers'
import type { ReadContext } from '../../src/formats/read-context.ts'
import type { Item } from '../../src/history/item.ts'
import { LIMITS } from '../../src/limits.ts'
import { describeImage } from '../attachments/images.ts'
import { isLongText } from '../storage/attachments.ts'
import type { NewConversation, StoredConversation } from '../storage/conversations.ts'
import type { Store } from '../storage/store.ts'
import type { Source } from './sources.ts'

const TRANSACTION_MS = 12

/** New branches for a conversation that is here already. They wait under a hidden placeholder. */
export interface Growth {
  conversationId: string
  placeholderId: string
  /** The branch that the export shows, if that is one of them. */
  shownBranchId?: number
  updatedAt?: string
}

/** What one import has written so far. None of it shows until `publish`. */
export class Staging {
  readonly store: Store
  /** Lets other work run when due. `share` says how much of the conversation in hand is stored. */
  readonly pace: (share?: number) => Promise<void>
  /** New conversations, and placeholders, which are never shown. Each batch starts with its first conversation. */
  readonly #batches: { shown?: number; placeholders?: number } = {}
  readonly #growth = new Map<string, Growth[]>()
  readonly #textIds: string[] = []
  /** Images are read again when they are stored, so that a conversation's are never all in memory. */
  readonly #images = new Map<string, () => Promise<Buffer>>()
  #published = false

  constructor(store: Store, pace: Staging['pace']) {
    this.store = store
    this.pace = pace
  }

  create(fields: NewConversation, kind: 'shown' | 'placeholders' = 'shown'): StoredConversation {
    const { conversations } = this.store
    return conversations.create({ ...fields, batch: (this.#batches[kind] ??= conversations.stageBatch()) })
  }

  /** Runs writes in short transactions. `steps` yields wherever one may end, about `expected` times. */
  async write(steps: Iterator<void>, expected: number): Promise<void> {
    for (
      let done = false, taken = 0;
      !done;
      await this.pace(0.5 + Math.min(1, taken / (expected || 1)) / 2)
    ) {
      const until = performance.now() + TRANSACTION_MS
      this.store.transaction(() => {
        for (; !done && performance.now() < until; taken++) done = steps.next().done ?? false
      })
    }
  }

  imageReader(assets: Source['assets']): ReadContext['image'] {
    return async (name, source) => {
      const asset = 'assetId' in source ? assets?.get(source.assetId) : undefined
      if (asset && asset.size > LIMITS.attachmentBytes) return undefined
      const read = async () =>
        asset ? buffer(asset.read()) : Buffer.from('base64' in source ? source.base64 : '', 'base64')
      const image = await describeImage(name, await read())
      if (image) this.#images.set(image.id, read)
      return image
    }
  }

  /** Call it before the items are written, which then only refer to their long files. */
  async saveLongTextsOf(items: Iterable<Item>): Promise<void> {
    for (const item of items) {
      for (const file of (item.role === 'user' && item.attachments?.filter(isLongText)) || []) {
        this.#textIds.push(file.id)
        await this.store.attachments.save(file)
        await this.pace()
      }
    }
  }

  /** Call it once the items are written, so that discarding them takes the images too. */
  async saveImagesOf(items: Iterable<Item>): Promise<void> {
    if (this.#images.size === 0) return
    for (const item of items) {
      for (const file of (item.role === 'user' && item.attachments) || []) {
        const bytes = await this.#images.get(file.id)?.()
        if (bytes) await this.store.attachments.save(file, bytes)
        await this.pace()
      }
    }
  }

  forgetImages(): void {
    this.#images.clear()
  }

  growthOf(conversationId: string): readonly Growth[] {
    return this.#growth.get(conversationId) ?? []
  }

  grow(growth: Growth): void {
    this.#growth.set(growth.conversationId, [...this.growthOf(growth.conversationId), growth])
  }

  /** Shows everything in one transaction, and returns the conversations that grew. */
  publish(): string[] {
    const { conversations } = this.store
    const grown = [...this.#growth.keys()].filter((id) => conversations.find(id))
    this.store.transaction(() => {
      if (this.#batches.shown) conversations.publish(this.#batches.shown)
      for (const id of grown) for (const each of this.growthOf(id)) this.#handOver(each)
    })
    this.#published = true
    return grown
  }

  /** Erases whatever was not published. */
  async discard(): Promise<void> {
    if (!this.#published) for (const id of this.#textIds) this.store.attachments.release(id)
    if (!this.#published || this.#batches.placeholders) await this.store.eraser.eraseLeftovers()
  }

  #handOver({ conversationId, placeholderId, shownBranchId, updatedAt = '' }: Growth): void {
    const { branches, conversations } = this.store
    const conversation = conversations.get(conversationId)
    const added = branches.of(placeholderId)
    branches.handOver(placeholderId, conversationId)
    const branchId =
      shownBranchId && !this.#wasContinued(conversation) ? shownBranchId : conversation.branchId
    for (const id of [...added.map((branch) => branch.id), branchId]) branches.markShown(conversationId, id)
    const newest = updatedAt > conversation.updatedAt ? updatedAt : conversation.updatedAt
    conversations.update(conversationId, { branchId, updatedAt: newest })
  }

  /** Whether the user has gone on with it here, or is compacting it. */
  #wasContinued({ branchId }: StoredConversation): boolean {
    const history = this.store.branches.history(branchId)
    for (let seq = history.length - 1; seq >= 0; seq--) {
      const item = history.read(seq, seq + 1)[0]!
      if (item.role === 'compaction' && item.compaction.status === 'running') return true
      if (item.role !== 'compaction' && item.role !== 'erased') return item.externalId === undefined
    }
    return false
  }
}
