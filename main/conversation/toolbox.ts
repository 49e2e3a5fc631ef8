import type { Tool, ToolSet } from 'ai'
import type { ToolDefinition } from '../../src/ai-sdk/model.ts'
import { countTools, defineTools } from '../../src/ai-sdk/tool-definitions.ts'
import type { ModelLimits } from '../../src/context/model-limits.ts'
import { HISTORY_TOOLS } from '../../src/memory/recall/history-tools.ts'
import type { TokenCounter } from '../../src/text/counter.ts'
import type { ToolServers } from '../tools/tool-servers.ts'

/** In a smaller window the history tools would cost more room than they give back. */
const LEAST_WINDOW_FOR_HISTORY_TOOLS = 2000

/** What one model is told that it can call. */
interface ToolOffer {
  definitions: ToolDefinition[]
  tokens: number
  /** Both history tools are offered, so a request may name them. */
  historyTools: boolean
}

/** The host's tools, those of the user's tool servers, and Pleat's own. */
export class Toolbox {
  readonly #hostTools: ToolSet
  readonly #servers: ToolServers
  readonly #count: TokenCounter
  /** Host tools that the user allowed for this run. */
  readonly #allowed = new Set<string>()
  #tools: ToolSet = {}
  #definitions: ToolDefinition[] = []
  #offers = new Map<boolean, ToolOffer>()

  constructor(hostTools: ToolSet, servers: ToolServers, count: TokenCounter) {
    this.#hostTools = hostTools
    this.#servers = servers
    this.#count = count
  }

  /** Takes up the tools as they are now. With `start`, tool servers are started first. */
  async refresh(start: boolean): Promise<void> {
    if (start) await this.#servers.ready()
    const tools = { ...this.#servers.tools(), ...this.#hostTools }
    const names = Object.keys(tools)
    const same =
      names.length === this.#definitions.length && names.every((name) => tools[name] === this.#tools[name])
    if (same) return
    this.#definitions = await defineTools(tools)
    this.#tools = tools
    this.#offers = new Map()
  }

  offer(modelLimits: ModelLimits, windowCap: number | undefined): ToolOffer {
    const { toolCalling = this.#definitions.length > 0 } = modelLimits.profile
    if (!toolCalling) return { definitions: [], tokens: 0, historyTools: false }
    const withHistory = modelLimits.current(windowCap).window >= LEAST_WINDOW_FOR_HISTORY_TOOLS
    let offer = this.#offers.get(withHistory)
    if (!offer) {
      const own = withHistory ? HISTORY_TOOLS.filter(({ name }) => !this.find(name)) : []
      const definitions = [...own, ...this.#definitions]
      const historyTools = own.length === HISTORY_TOOLS.length
      offer = { definitions, tokens: countTools(definitions, this.#count), historyTools }
      this.#offers.set(withHistory, offer)
    }
    return offer
  }

  find(name: string): Tool | undefined {
    return Object.hasOwn(this.#tools, name) ? this.#tools[name] : undefined
  }

  /** A tool server's tools ask unless allowed; a host's only if it says so. */
  async needsApproval(name: string, input: unknown, toolCallId: string): Promise<boolean> {
    if (!Object.hasOwn(this.#hostTools, name)) return !this.#servers.isAllowed(name)
    if (this.#allowed.has(name)) return false
    const rule: unknown = this.#hostTools[name]?.needsApproval
    return Boolean(typeof rule === 'function' ? await rule(input, { toolCallId, messages: [] }) : rule)
  }

  allow(name: string): void {
    if (Object.hasOwn(this.#hostTools, name)) this.#allowed.add(name)
    else this.#servers.allow(name, true)
  }
}
