import assert from 'node:assert/strict'
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import type { EventFrame } from 'pleat-chat'
import { createService } from 'pleat-chat/main'
import { itemAt } from 'pleat-chat/store'
import { checkGuarantees, type ScriptedRequest } from 'pleat-chat/testing'
import type { Continuation } from '../../main/storage/conversations.ts'
import { inForce } from '../../src/context/request-context.ts'
import { bodyOf, isMessage, type Item } from '../../src/history/item.ts'
import { batchesOf, newestUserItem } from '../../src/history/turns.ts'
import { isBulky } from '../../src/memory/cards/card.ts'
import { query } from '../service/query.ts'
import { countTokens, marksIn } from './actors.ts'
import { faultsOfRequest, repeatedSummaries, withoutTitles } from './request-checks.ts'
import type { World } from './world.ts'

/** Why a turn may end without a reply although the model is well. */
const EXCUSED = new Set(['cancelled', 'interrupted', 'context-full', 'message-too-large'])
const INJECTED = new Set(['key-rejected', 'empty-reply', 'stream-broken'])
const asJson = (value: unknown) => JSON.parse(JSON.stringify(value ?? null))

/** Watches a simulation and blames it for any broken guarantee. */
export class Referee {
  readonly #world: World
  readonly #faults: string[] = []
  /** Every item that was seen settled, as JSON, by branch and position. */
  readonly #transcripts = new Map<number, (string | undefined)[]>()
  readonly #rows = new Map<string, { status: string; createdAt?: string; seq: number }>()
  readonly #lastRequest = new Map<string, { under: string; stable: string[] }>()
  /** The marks of messages that the service acknowledged, in order, by conversation. */
  readonly acknowledged = new Map<string, string[]>()
  /** Marks that may be missing: withdrawn, or erased. */
  readonly excused = new Set<string>()
  /** Marks that must have left the files once the service has closed. */
  readonly erased = new Set<string>()
  /** After a redo or an undo, the same sources are summarized again on purpose. */
  askedForRedo = false
  #models: ({ requests: ScriptedRequest[]; name: string } | undefined)[] = []
  readonly #checked = new Set<string>()
  #unsubscribe = () => {}
  #watching = false

  constructor(world: World) {
    this.#world = world
    world.actors.onChat = (request) => this.#sawRequest(request)
  }

  blame(fault: string) {
    this.#faults.push(fault)
  }

  serviceStarted(models: ({ requests: ScriptedRequest[]; name: string } | undefined)[]) {
    this.#models = models
    this.#watching = true
    this.#unsubscribe = this.#world.service.subscribe((frame) => this.#sawEvent(frame))
  }

  serviceStopped() {
    this.#watching = false
    this.#unsubscribe()
    this.prefixMayChange()
  }

  prefixMayChange() {
    this.#lastRequest.clear()
    this.#checked.clear()
  }

  sawMetrics(metrics: object) {
    if (/zq\d|sum\d/.test(JSON.stringify(metrics))) this.blame('B4: metrics hold text')
  }

  /** What must hold at any moment. A conversation that has sent no event since its last check waits for one. */
  async checkStep() {
    const world = this.#world
    for (const id of world.conversations.difference(this.#checked)) {
      this.#checked.add(id)
      this.#checkTranscript(id)
      this.#checkSummaries(id)
      this.#faults.push(...(await checkGuarantees(world.service, id)))
    }
    for (const model of this.#models) {
      const [, claimed, real] = model?.name.split(' ') ?? []
      for (const { refused } of model?.requests.splice(0) ?? []) {
        if (refused && (claimed === real || !refused.includes('maximum context')))
          this.blame(`R1, R2: ${refused}`)
      }
    }
    if (this.#faults.length > 0) throw new Error([...new Set(this.#faults)].join('\n'))
  }

  /** What must hold once all is at rest. */
  async checkRest() {
    const { service, store, conversations } = this.#world
    for (const id of conversations) {
      const { items, length, state } = await service.call('open', { conversationId: id })
      const shown = store.getState().threads[id]
      const { draft: _draft, ...expected } = state
      const same = (key: string, value: unknown) =>
        isDeepStrictEqual(asJson(shown?.[key as 'meter']), asJson(value))
      // A calibration learned in one conversation reaches the others' meters with their next change.
      const wrong = Object.entries({ ...expected, length }).filter(
        ([key, value]) => !['meter', 'context'].includes(key) && !same(key, value),
      )
      for (const [key] of wrong) this.blame(`E3: the store's ${key} is not the service's`)
      if (shown?.context.cutId !== state.context.cutId) this.blame("E3: the store's cut is not the service's")
      for (const item of shown ? items : []) {
        if (!isDeepStrictEqual(asJson(itemAt(shown!, item.seq)), asJson(item)))
          this.blame(`E3: the store's item ${item.seq} differs`)
      }
      if (state.outbox.length > 0 && !state.outboxHeld) this.blame('M5: a message is stuck in the outbox')
      this.#checkDelivery(id)
    }
    if (!this.askedForRedo && repeatedSummaries(this.#world) > 0)
      this.blame('M6: the same sources were summarized twice')
    await this.checkStep()
  }

  async checkErased(marks: string[]) {
    const { service, dataDir, conversations } = this.#world
    if (query(dataDir, 'PRAGMA integrity_check') !== 'ok') this.blame('H5: erasing damaged the database')
    for (const mark of marks) {
      this.erased.add(mark)
      const held = [...conversations].some((id) =>
        JSON.stringify(this.#world.files.allItems(id)).includes(mark),
      )
      if (held || (await service.call('search', { query: mark })).length > 0)
        this.blame(`H5: ${mark} is still stored`)
    }
  }

  /** Call once the service has closed. Neither side has a model, since a backup holds no calibration. */
  async checkBackup() {
    const { dataDir, conversations, window } = this.#world
    const options = { countTokens, limits: { window } }
    const original = await createService({ ...options, dataDir, readOnly: true })
    const restored = await createService(options)
    try {
      const { path } = await original.backup(`${dataDir}.json`)
      await restored.importFiles([path])
      for (const id of conversations) {
        // Other conversations come in another order, which breaks ties in recall, and with other handles.
        const { projectId, continuedFrom } = (await original.call('open', { conversationId: id }))
          .conversation
        const withRequest = !projectId && !continuedFrom
        assert.deepEqual(await shownBy(restored, id, withRequest), await shownBy(original, id, withRequest))
      }
      if ((await restored.importFiles([path])).conversations.some(({ duplicate }) => !duplicate))
        throw new Error('A second restore added something')
    } finally {
      await Promise.all([original.close(), restored.close()])
    }
  }

  /** Call once the service has closed. */
  checkFiles() {
    const { dataDir } = this.#world
    const files = readdirSync(dataDir).filter((name) => name.startsWith('pleat.db'))
    const bytes = files.map((name) => readFileSync(join(dataDir, name), 'latin1')).join()
    for (const mark of this.erased) if (bytes.includes(mark)) throw new Error(`H5: ${mark} is still on disk`)
  }

  #sawEvent({ event, stream }: EventFrame) {
    this.#checked.delete(stream)
    if (event.type === 'state' && event.state.failure) {
      const { code, message } = event.state.failure
      if (!EXCUSED.has(code) && !(INJECTED.has(code) && this.#world.actors.chatFaults > 0))
        this.blame(`S5: a turn failed: ${message}`)
    }
    if (event.type === 'state' && event.state.draft)
      for (const mark of marksIn(event.state.draft)) this.excused.add(mark)
    if (event.type !== 'item' || event.item.role !== 'compaction') return
    const { id, seq, createdAt, compaction } = event.item
    const before = this.#rows.get(id)
    if (before && before.status !== 'running') this.blame(`E2: a row of ${stream} changed after it ended`)
    if (before && (before.seq !== seq || before.createdAt !== createdAt)) this.blame('E1: a row moved')
    if ((compaction.stage?.index ?? 0) > (compaction.stage?.maxStages ?? 0)) this.blame('S4: too many stages')
    if (compaction.failure?.code === 'internal') this.blame(compaction.failure.message)
    this.#rows.set(id, { status: compaction.status, createdAt, seq })
  }

  /** A continued conversation opens with the titles and pins of those before it, which the user may still change. */
  #carriedOver(link: Continuation | undefined): string {
    const { branches, conversations } = this.#world.files.tables
    const source = link && conversations.find(link.conversationId)
    if (!source) return ''
    const ids = branches
      .history(link.branchId)
      .pinMarks()
      .map(({ id, dismissed }) => [id, dismissed])
    return `${source.title} ${ids.join()} ${this.#carriedOver(source.continuedFrom)}`
  }

  #sawRequest(request: ScriptedRequest) {
    const { texts, prompt } = request
    const id = texts[0]!
    if (!this.#watching || !this.#world.conversations.has(id)) return
    const { history, conversation } = this.#world.files.thread(id)
    this.#faults.push(...faultsOfRequest(this.#world, id, request))
    const newest = newestUserItem(history, history.length)!
    const [mark] = marksIn(newest.text)
    if (
      marksIn(withoutTitles(texts.join())).filter((found) => found === mark).length !== 1 ||
      !texts.join().includes(newest.text)
    ) {
      this.blame('F4: the newest user message is not sent once, word for word')
    }
    const under = [
      history.branchId,
      history.revision,
      history.cut()?.id,
      conversation.window,
      Boolean(conversation.side),
      this.#carriedOver(conversation.continuedFrom),
    ].join()
    const messages = prompt.map((message) => JSON.stringify(message))
    const last = this.#lastRequest.get(id)
    const sameTools = last?.under === under && last.stable.length > 0
    if (sameTools && !last.stable.every((message, index) => message === messages[index]))
      this.blame('R3: the prefix changed between cuts')
    this.#lastRequest.set(id, {
      under,
      stable: messages.slice(
        0,
        texts.findIndex((text) => text.includes(newest.text)),
      ),
    })
  }

  #checkTranscript(id: string) {
    const { history } = this.#world.files.thread(id)
    const known = this.#transcripts.get(history.branchId) ?? []
    this.#transcripts.set(history.branchId, known)
    if (history.length < known.length) this.blame('H1, H3: the transcript lost items')
    for (const item of history.read(0, history.length)) {
      if (!isMessage(item) || (item.role === 'assistant' && item.status === 'streaming')) continue
      // A deletion empties the history tools' copies.
      if (item.role === 'tool' && item.sources?.length === 0) continue
      const json = JSON.stringify(item)
      if ((known[item.seq] ??= json) !== json) this.blame(`H1: the item at ${item.seq} changed`)
    }
  }

  #checkSummaries(id: string) {
    const { history } = this.#world.files.thread(id)
    const marksOf = (items: Item[]) => items.flatMap((item) => marksIn(bodyOf(item)))
    const { head } = inForce(history)
    if (!head) return
    if (head.summary.includes('BROKEN')) this.blame('F7, F8: a failed reply was stored as a summary')
    const { author, bound } = head.provenance
    const prompt =
      author === 'model' &&
      this.#world.actors.seenBy.get(/sum\d+mus/.exec(head.summary.split('\n').at(-1)!)?.[0] ?? '')
    if (!prompt || head.sources.length === 0) return
    const earlier = history.checkpoint(head.previousId ?? '')?.summary.split('\n') ?? []
    if (
      this.#world.actors.untrusted &&
      bound.outcome === 'within' &&
      !earlier.every((line) => head.summary.includes(line))
    )
      this.blame('F8: a reply removed earlier records')
    const seen = new Set(marksIn(prompt))
    const sources = [...batchesOf(history, head.sources)].flat()
    if (sources.some((item) => item.role !== 'tool' && !prompt.includes(item.text)))
      this.blame('R7: a source was altered')
    // A result or file may be there as its card.
    const whole = sources.filter(
      (item) =>
        !(isBulky(item) && prompt.includes(`item-${item.seq}`)) && !(item.role === 'tool' && item.sources),
    )
    if (!marksOf(whole).every((mark) => seen.has(mark)))
      this.blame('F7: the summarizer did not see every source')
    // Before the end of what is folded, only the user message of a long turn can be unfolded: it is the reference.
    const allowed = new Set(marksOf(history.read(0, head.folded.at(-1)!.to)))
    if (![...seen].every((mark) => allowed.has(mark))) this.blame('F1: the summarizer saw the tail')
  }

  #checkDelivery(id: string) {
    const { files } = this.#world
    const delivered = this.#world.files.allItems(id, 'own').filter((item) => item.role === 'user')
    const waiting = files.tables.outbox.of(id).map(({ text }) => marksIn(text)[0]!)
    const expected = (this.acknowledged.get(id) ?? []).filter((mark) => !this.excused.has(mark))
    const marks = delivered.map((item) => marksIn(item.text)[0]!)
    if (new Set(marks).size !== marks.length) this.blame('E4, M5: a message joined twice')
    for (const mark of expected)
      if (!marks.includes(mark) && !waiting.includes(mark))
        this.blame(`H3, M5: the acknowledged message ${mark} is gone`)
    const { history } = this.#world.files.thread(id)
    const order = history
      .read(0, history.length)
      .flatMap((item) => (item.role === 'user' ? expected.indexOf(marksIn(item.text)[0]!) : -1))
    const sent = order.filter((index) => index >= 0)
    if (sent.some((index, at) => at > 0 && index < sent[at - 1]!))
      this.blame('M5: messages joined out of order')
  }
}

/** What the user and the model would see of a conversation. */
async function shownBy(service, conversationId, withRequest) {
  const { length, items, state } = await service.call('open', { conversationId })
  const { folded, pins, cardItemIds, canUndo } = state.context
  const holders = await service.call('previewDeletion', { conversationId, seq: 0 }).then(
    (others) => others.map(({ id }) => id).toSorted(),
    (error) => error.message,
  )
  const request =
    withRequest &&
    (await service.call('inspect', { conversationId }).then(
      // A new cut may reuse a summary that no branch holds, which a backup leaves out.
      ({ messages, afterCut }) => afterCut || messages,
      (error) => error.message,
    ))
  const texts = items.map(({ text }) => text)
  return asJson({ length, texts, forks: state.forks, folded, pins, cardItemIds, canUndo, holders, request })
}
