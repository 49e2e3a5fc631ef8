import { cpSync, mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setImmediate as tick } from 'node:timers/promises'
import { type CommandInput, type CommandName, PleatError } from 'pleat-chat'
import { createService, type Service } from 'pleat-chat/main'
import { type ChatStore, createChatStore } from 'pleat-chat/store'
import { Actors, countTokens } from './actors.ts'
import { DataFolder } from './data-folder.ts'
import { createDice } from './dice.ts'
import { faultyChannel } from './faulty-channel.ts'
import { Referee } from './referee.ts'

const WINDOWS = [2048, 2048, 3000, 4096, 8192]
/** Refusals that a user can earn. Any other means that something is broken. */
const FAIR = new Set(
  'busy not-found invalid-input nothing-to-fold no-progress stale cancelled message-too-large over-limit disconnected server-error empty-reply summary-cut-off stream-broken too-many-stages no-room not-a-summary'.split(
    ' ',
  ),
)

/** A real service and a real store, with scripted models between faults. */
export class World {
  readonly dice
  readonly actors
  readonly referee
  readonly log: string[] = []
  readonly conversations = new Set<string>()
  readonly #root = mkdtempSync(join(tmpdir(), 'pleat-simulation-'))
  readonly #channel
  readonly #options
  readonly #calls = new Set<Promise<unknown>>()
  #disconnect = () => {}
  #generation = 0
  files!: DataFolder
  dataDir = join(this.#root, '0')
  service!: Service
  store!: ChatStore
  model!: ReturnType<Actors['model']>
  window = 0
  projectId = ''

  constructor(seed: number) {
    const dice = (this.dice = createDice(seed))
    this.actors = new Actors(dice)
    this.referee = new Referee(this)
    this.#channel = faultyChannel(createDice(seed + 1))
    this.#options = {
      countTokens,
      tools: this.actors.tools(),
      turnMaintenanceMode: dice.chance(0.2) ? ('foreground' as const) : undefined,
      summaryModel: dice.chance(0.25) ? this.actors.model('small', 2048) : undefined,
      recoveryFooter: dice.chance(0.3) ? (handle: string) => `Ask for ${handle} to see the rest.` : undefined,
      onMetrics: (metrics: object) => this.referee.sawMetrics(metrics),
    }
  }

  async start() {
    this.switchModel()
    await this.#open()
    this.store = createChatStore(this.#channel.client, { batchMs: 0 })
    this.projectId = (await this.service.call('createProject', { name: 'Harbour' })).id
    await this.create()
  }

  async create() {
    const projectId = this.dice.chance(0.6) ? this.projectId : undefined
    await this.adopt(await this.service.call('createConversation', { projectId }))
  }

  /** It takes effect at the next restart. */
  switchModel() {
    this.window = this.dice.pick(WINDOWS)
    const real = this.window > 3000 && this.dice.chance(0.25) ? this.window / 2 : this.window
    this.model = this.actors.model(`model ${this.window} ${real}`, this.window, real)
  }

  async adopt({ id }: { id: string }) {
    // The system prompt tells the referee which conversation a request is for.
    await this.service.call('updateConversation', { conversationId: id, systemPrompt: id })
    this.conversations.add(id)
    this.store.open(id)
  }

  /** Runs a command through the store without waiting for it, as a user does. */
  call<Name extends CommandName>(name: Name, input: CommandInput<Name>, then?: (result: never) => unknown) {
    this.log.push(`${name} ${JSON.stringify(input).slice(0, 130)}`)
    const call = this.store
      .call(name, input)
      .then(then as (result: unknown) => unknown, (error: PleatError) => {
        if (!(error instanceof PleatError && FAIR.has(error.failure.code))) throw error
        this.log.push(`  ${name} refused: ${error.failure.code}`)
      })
      .catch((error: Error) => this.referee.blame(`${name}: ${error.stack}`))
      .finally(() => this.#calls.delete(call))
    this.#calls.add(call)
  }

  async reconnect() {
    this.#channel.disconnect()
    await tick()
    this.#channel.reconnect()
  }

  /** A crash leaves the files as they are at this instant, so a copy of them stands in for one. */
  async restart(how: 'close' | 'crash') {
    this.#channel.disconnect()
    this.#disconnect()
    this.referee.serviceStopped()
    if (how === 'crash')
      cpSync(this.dataDir, (this.dataDir = join(this.#root, String(++this.#generation))), { recursive: true })
    await this.close()
    await this.#open()
    this.#channel.reconnect()
  }

  /** Waits until nothing runs and the store has heard all that it will. */
  async settle() {
    this.actors.release(true)
    const deadline = Date.now() + 20_000
    for (let calm = 0; calm < 3;) {
      if (Date.now() > deadline) throw new Error('S5: the conversation never came to rest')
      const settling = [...this.conversations].map((id) => this.service.settled(id, { summaries: true }))
      const isIdle = await Promise.race([Promise.all(settling), tick(false)])
      calm = isIdle && this.#calls.size === 0 ? calm + 1 : 0
      this.#channel.flush()
      await tick()
    }
    this.actors.hold()
  }

  async close() {
    this.files?.close()
    await this.service?.close()
  }

  async stop() {
    this.referee.serviceStopped()
    this.store?.dispose()
    await this.close()
    rmSync(this.#root, { recursive: true })
  }

  async #open() {
    this.service = await createService({ ...this.#options, dataDir: this.dataDir, model: this.model })
    this.files = new DataFolder(this.dataDir)
    this.referee.serviceStarted([this.model, this.#options.summaryModel])
    this.#disconnect = this.service.connect(this.#channel.service)
  }
}
