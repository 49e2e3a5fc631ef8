import * as z from 'zod/mini'
import { id, line, modelRef, tokens, upTo } from './fields.ts'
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
  testProvider: z.object(endpoint),
  /** The first model that is saved becomes the default. `modelId` adds one that the server does not list. */
  saveProvider: z.object({ ...endpoint, name: z.optional(line), modelId: z.optional(id) }),
  removeProvider: z.object({ providerId: id }),
  findLocalServers: z.object({}),
  chooseModels: z.object({
    defaultModel: z.optional(modelRef),
    summaryModel: z.optional(z.nullable(modelRef)),
  }),
  /** Null returns to what the server or the catalogue says. */
  setModelLimits: z.object({ model: modelRef, window: z.nullable(tokens), maxOutput: z.nullable(tokens) }),
  /** Takes the usual `mcpServers` JSON. A server with a known name is replaced. */
  addToolServers: z.object({ json: upTo(100_000) }),
  removeToolServer: z.object({ name: id }),
  allowTool: z.object({ name: id, allowed: z.boolean() }),
}

export interface SettingsResults {
  testProvider: ModelInfo[]
  saveProvider: { providerId: string }
  findLocalServers: LocalServer[]
}
