import type { Failure } from '../failures/failure.ts'
import type { WindowSource } from '../history/records.ts'
import type { ReasoningEffort } from './fields.ts'

/** One model of one saved provider. */
export interface ModelRef {
  providerId: string
  modelId: string
}

/** A kind of provider that can be set up. */
export interface ProviderPreset {
  id: string
  name: string
  baseUrl: string
  local: boolean
  /** The environment variable that its key is read from. */
  keyVariable?: string
}

/** How a model answers. What is left out is the provider's default. */
export interface ReplySettings {
  temperature?: number
  reasoningEffort?: ReasoningEffort
}

/** A model's limits, and the user's defaults for it. */
export interface ModelInfo extends ReplySettings {
  id: string
  window?: number
  windowSource: WindowSource
  maxOutput?: number
}

/** A provider that the user set up. Its key never leaves the service. */
export interface Provider {
  id: string
  /** Other ids by which conversations know it, from a backup or from before it was removed and added again. */
  formerIds: string[]
  presetId: string
  name: string
  baseUrl: string
  /** `missing`: it needs a key that is not there, as after a restart when the key was held in memory. */
  key: 'none' | 'missing' | 'stored' | 'memory' | 'environment'
  /** It came from a backup, and is sent nothing until the user confirms it. */
  unconfirmed?: boolean
  models: ModelInfo[]
}

/** An MCP server that the user has set up. */
export interface ToolServer {
  name: string
  /** Its command line or address, without secrets. */
  target: string
  /** `unconfirmed`: it came from a backup, and is not started until the user confirms it. */
  status: 'unconfirmed' | 'connecting' | 'ready' | 'failed'
  failure?: Failure
  /** Its entry for `addToolServers`, with `[hidden]` for each secret. What is left as `[hidden]` keeps its value. */
  json?: string
  /** Its secrets are held in memory, and must be entered again after a restart. */
  secretsExpire?: boolean
  /** `name` is what the model calls; an `allowed` tool runs without asking. */
  tools: { name: string; description: string; allowed: boolean }[]
}

/** What the user has set up. It holds no secret. */
export interface Settings {
  presets: ProviderPreset[]
  providers: Provider[]
  defaultModel?: ModelRef
  /** Writes summaries in place of the chat model. If its provider was removed, no other model takes over. */
  summaryModel?: ModelRef
  /** The name of a model that the host set. It overrides every choice here. */
  hostModel?: string
  /** Whether a key that is entered outlasts this run. */
  keysPersist: boolean
  toolServers: ToolServer[]
  /** The commands that this service answers. Absent: all of them. */
  commands?: string[]
  /** Deleted text is still in the data folder's files, because the disk is too full to rewrite them. */
  scrubLacksRoom?: boolean
}

export interface LocalServer {
  presetId: string
  baseUrl: string
  models: ModelInfo[]
}
