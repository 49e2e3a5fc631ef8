import type { ToolSet } from 'ai'
import { countTools, defineTools } from '../ai-sdk/tool-definitions.ts'
import type { ModelLimits } from '../context/model-limits.ts'
import { fieldsOf, paragraphs, textOf } from '../messages/fields.ts'
import type { TokenCounter } from '../text/counter.ts'

/** What a request holds besides its messages. It is counted, and never changed. */
export interface RequestExtras {
  /** A system prompt that is not among the messages: text, or blocks of text. */
  system?: string | readonly ({ text: string } | { content: string })[]
  /** A list of definitions in any provider's shape, or the AI SDK's set. */
  tools?: readonly object[] | ToolSet
  /** The output limit that you will send, if it can be more than `maxOutputTokens` of the request. */
  maxOutputTokens?: number
}

/** With less than this beside the host's output limit, no request is worth making. */
export const LEAST_INPUT_TOKENS = 512

export interface WeighedExtras {
  systemText: string
  toolTokens: number
  toolNames: string[]
  maxOutputTokens: number
}

export async function weighExtras(extras: RequestExtras, count: TokenCounter): Promise<WeighedExtras> {
  const blocks = [extras.system].flat().map((block) => {
    const { text, content } = fieldsOf(block)
    return textOf(text ?? content ?? block)
  })
  const tools = extras.tools ?? []
  const definitions: readonly object[] = Array.isArray(tools) ? tools : await defineTools(tools as ToolSet)
  return {
    systemText: paragraphs(blocks),
    toolTokens: countTools(definitions, count),
    toolNames: definitions.map(fieldsOf).map((tool) => textOf(tool.name ?? fieldsOf(tool.function).name)),
    maxOutputTokens: extras.maxOutputTokens ?? 0,
  }
}

/** Some servers refuse a request whose input and output limit together pass the window. This caps it so that they do not. */
export function windowLeaving(
  outputTokens: number,
  modelLimits: ModelLimits,
  serverInsists: boolean,
): number | undefined {
  const { window, reserve, maxOutput } = modelLimits.current()
  const input = window - outputTokens
  // A limit of most of the window is a client's way to say "no limit", unless the server holds it to that.
  if (outputTokens <= reserve || input < (serverInsists ? LEAST_INPUT_TOKENS : window / 4)) return undefined
  return Math.floor(input + Math.min(maxOutput, input / 3))
}
