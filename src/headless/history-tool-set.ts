import type { ToolSet } from 'ai'
import { HISTORY_TOOLS } from '../memory/recall/history-tools.ts'
import { type Fields, fieldsOf } from '../messages/fields.ts'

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
