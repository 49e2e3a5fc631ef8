import type { Tool, ToolSet } from 'ai'
import type { TokenCounter } from '../text/counter.ts'
import type { ToolDefinition } from './model.ts'

const definitions = new WeakMap<Tool, Omit<ToolDefinition, 'name'>>()

/** Tools as a model is told about them. */
export async function defineTools(tools: ToolSet): Promise<ToolDefinition[]> {
  const defined: ToolDefinition[] = []
  for (const [name, tool] of Object.entries(tools)) {
    let definition = definitions.get(tool)
    if (!definition) {
      const { asSchema } = await import('ai')
      const description = typeof tool.description === 'string' ? tool.description : undefined
      definition = { type: 'function', description, inputSchema: await asSchema(tool.inputSchema).jsonSchema }
      definitions.set(tool, definition)
    }
    defined.push({ ...definition, name })
  }
  return defined
}

export function countTools(tools: readonly ToolDefinition[], count: TokenCounter): number {
  return tools.reduce((sum, tool) => sum + count(JSON.stringify(tool)) + 4, 0)
}
