import type { ToolSet } from 'ai'
import type { TokenCounter } from '../text/counter.ts'
import type { ToolDefinition } from './model.ts'

/** Tools as a model is told about them. */
export async function defineTools(tools: ToolSet): Promise<ToolDefinition[]> {
  const defined: ToolDefinition[] = []
  for (const [name, tool] of Object.entries(tools)) {
    const { asSchema } = await import('ai')
    const description = typeof tool.description === 'string' ? tool.description : undefined
    defined.push({
      type: 'function',
      description,
      inputSchema: await asSchema(tool.inputSchema).jsonSchema,
      name,
    })
  }
  return defined
}

export function countTools(tools: readonly object[], count: TokenCounter): number {
  return tools.reduce<number>((sum, tool) => sum + count(JSON.stringify(tool)) + 4, 0)
}
