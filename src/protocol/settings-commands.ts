import * as z from 'zod/mini'
import { id, line, modelRef, reasoningEffort, temperature, tokens, upTo } from './fields.ts'
import type { LocalServer, ModelInfo } from './settings.ts'

const endpoint = {
  /** Of a saved provider. Its key is used only if the address is unchanged. */
  providerId: z.optional(id),
  presetId: id,
  baseUrl: line,
  apiKey: z.optional(line),
}

/** The commands that set up providers and tool servers. */
export const settingsCommands = {
  /** Tests a connection by listing its models. It saves nothing. */
  testProvider: z.strictObject(endpoint),
  /** The first model that is saved becomes the default. `modelId` adds one that the server does not list. */
  saveProvider: z.strictObject({ ...endpoint, name: z.optional(line), modelId: z.optional(id) }),
  removeProvider: z.strictObject({ providerId: id }),
  /** Lets a provider from a backup be used. Saving it does the same. */
  confirmProvider: z.strictObject({ providerId: id }),
  findLocalServers: z.strictObject({}),
  chooseModels: z.strictObject({
    defaultModel: z.optional(modelRef),
    summaryModel: z.optional(z.nullable(modelRef)),
  }),
  /** Null returns to what the server or the catalogue says. */
  setModelLimits: z.strictObject({
    model: modelRef,
    window: z.nullable(tokens),
    maxOutput: z.nullable(tokens),
  }),
  /** For conversations that set none of their own. Null returns to the provider's default. */
  setModelDefaults: z.strictObject({
    model: modelRef,
    temperature: z.optional(z.nullable(temperature)),
    reasoningEffort: z.optional(z.nullable(reasoningEffort)),
  }),
  /** Takes the usual `mcpServers` JSON. A server with a known name is replaced, and so is the one that an edit `replaces`. */
  addToolServers: z.strictObject({ json: upTo(100_000), replaces: z.optional(id) }),
  removeToolServer: z.strictObject({ name: id }),
  retryToolServer: z.strictObject({ name: id }),
  /** Starts a server from a backup. The tools that the backup allowed stay allowed only with `keepAllowed`. */
  confirmToolServer: z.strictObject({ name: id, keepAllowed: z.optional(z.boolean()) }),
  allowTool: z.strictObject({ name: id, allowed: z.boolean() }),
}

export interface SettingsResults {
  testProvider: ModelInfo[]
  saveProvider: { providerId: string }
  findLocalServers: LocalServer[]
}
