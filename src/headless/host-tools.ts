import type { ToolSet } from 'ai'
import { countTools, defineTools } from '../ai-sdk/tool-definitions.ts'
import { HISTORY_TOOLS } from '../memory/recall/history-tools.ts'
import { type Fields, fieldsOf, textOf } from '../messages/fields.ts'
import type { TokenCounter } from '../text/counter.ts'

/** A request's tools: a list of definitions in any provider's shape, or the AI SDK's set. */
export type HostTools = readonly object[] | ToolSet

export async function weighTools(
  tools: HostTools,
  count: TokenCounter,
): Promise<{ tokens: number; names: string[] }> {
  const definitions: readonly object[] = Array.isArray(tools) ? tools : await defineTools(tools as ToolSet)
  const names = definitions.map(fieldsOf).map((tool) => textOf(tool.name ?? fieldsOf(tool.function).name))
  return { tokens: countTools(definitions, count), names }
}

/** The history tools for the AI SDK, which runs them itself. */
export function historyToolSet(run: (name: string, input: Fields) => string): ToolSet {
  const entries = HISTORY_TOOLS.map(({ name, description, inputSchema }) => {
    // A Standard Schema spares loading the SDK. The tools check their own input.
    const jsonSchema = { input: () => ({ ...inputSchema }), output: () => ({ ...inputSchema }) }
    const standard = {
      version: 1 as const,
      vendor: 'pleat',
      validate: (value: unknown) => ({ value }),
      jsonSchema,
    }
    const execute = (input: unknown): string => run(name, fieldsOf(input))
    return [name, { description, inputSchema: { '~standard': standard }, execute }] as const
  })
  return Object.fromEntries(entries)
}
