import type { ItemView, ThreadSnapshot } from '../../src/protocol/views.ts'
import { placeItem } from './place-item.ts'
import { type OpenThread, pageOf, type StoreCore } from './state.ts'

/** Pages kept besides those that are held and the last two. */
const SPARE_PAGES = 4

/** Which pages of one thread are in memory: loads them on demand, evicts them, and indexes their ids. */
export class ThreadPages {
  readonly #core: StoreCore
  readonly #conversationId: string
  /** Outside immer, which would copy it on every change. */
  readonly #seqById = new Map<string, number>()
  readonly #holds = new Map<number, number>()
  /** Pages on their way, each with the item events that it may have missed. */
  readonly #loading = new Map<number, ItemView[]>()
  /** Least recently used first. */
  readonly #recent = new Set<number>()

  constructor(core: StoreCore, conversationId: string) {
    this.#core = core
    this.#conversationId = conversationId
  }

  get #thread(): OpenThread | undefined {
    return this.#core.get().threads[this.#conversationId]
  }

  has(itemId: string): boolean {
    return this.#seqById.has(itemId)
  }

  hold(page: number): () => void {
    this.#holds.set(page, (this.#holds.get(page) ?? 0) + 1)
    this.#recent.delete(page)
    this.#recent.add(page)
    void this.#load(page)
    return () => {
      const left = (this.#holds.get(page) ?? 0) - 1
      if (left > 0) this.#holds.set(page, left)
      else this.#holds.delete(page)
    }
  }

  /** Adds the held pages to a snapshot, so that rows on screen do not blink when it replaces them. */
  async complete(snapshot: ThreadSnapshot): Promise<ThreadSnapshot> {
    const first = pageOf(snapshot.items[0]?.seq ?? 0)
    const earlier = await Promise.all(
      [...this.#holds.keys()].filter((page) => page < first).map((page) => this.#fetch(page)),
    )
    const items = earlier.flatMap((page) => (page.branchId === snapshot.branchId ? page.items : []))
    return { ...snapshot, items: [...items, ...snapshot.items] }
  }

  /** Forgets everything but these items, and returns them by page. */
  reset(items: ItemView[]): OpenThread['pages'] {
    this.#seqById.clear()
    this.#loading.clear()
    const pages: OpenThread['pages'] = {}
    for (const item of items) {
      this.#seqById.set(item.id, item.seq)
      ;(pages[pageOf(item.seq)] ??= []).push(item)
    }
    return pages
  }

  loadHeld(): void {
    for (const page of this.#holds.keys()) void this.#load(page)
  }

  place(item: ItemView): 'resync' | void {
    const knownSeq = this.#seqById.get(item.id)
    if ((knownSeq ?? item.seq) > (this.#thread?.length ?? 0)) return 'resync'
    this.#loading.get(pageOf(item.seq))?.push(item)
    this.#core.updateThread(this.#conversationId, (thread) => {
      placeItem(thread, item, knownSeq)
      if (thread.pages[pageOf(item.seq)]) this.#seqById.set(item.id, knownSeq ?? item.seq)
      this.#evict(thread)
    })
  }

  #fetch(page: number): Promise<{ branchId: number; items: ItemView[] }> {
    return this.#core.call('loadPage', { conversationId: this.#conversationId, page })
  }

  async #load(page: number): Promise<void> {
    const held = this.#thread
    if (!held || held.pages[page] || this.#loading.has(page) || page > pageOf(held.length - 1)) return
    const missed: ItemView[] = []
    this.#loading.set(page, missed)
    // A page that fails stays blank, and is asked for again when it is next held.
    const loaded = await this.#fetch(page).catch(() => undefined)
    if (this.#loading.get(page) !== missed) return
    this.#loading.delete(page)
    this.#core.updateThread(this.#conversationId, (thread) => {
      if (loaded?.branchId !== thread.branchId) return
      for (const item of loaded.items) this.#seqById.set(item.id, item.seq)
      thread.pages[page] = loaded.items
      for (const item of missed) placeItem(thread, item)
      this.#evict(thread)
    })
  }

  #evict(thread: OpenThread): void {
    const recent = [...this.#recent]
    const spare = Object.keys(thread.pages)
      .map(Number)
      .filter((page) => !this.#holds.has(page) && page < pageOf(thread.length - 1) - 1)
      .toSorted((a, b) => recent.indexOf(a) - recent.indexOf(b))
    for (const page of spare.slice(0, -SPARE_PAGES)) {
      for (const item of thread.pages[page] ?? []) this.#seqById.delete(item.id)
      delete thread.pages[page]
      this.#recent.delete(page)
    }
  }
}
