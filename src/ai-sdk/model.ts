import type { LanguageModel } from 'ai'
import * as z from 'zod/mini'
import type { ModelProfile } from '../context/model-profile.ts'
import { sizeOption } from '../context/options.ts'

/** Never a string, which the AI SDK would send to a gateway. */
export type ModelObject = Exclude<LanguageModel, string>

export type CurrentModel = Extract<ModelObject, { specificationVersion: 'v4' }>
export type CallOptions = Parameters<CurrentModel['doStream']>[0]
export type Prompt = CallOptions['prompt']
export type ToolDefinition = Extract<NonNullable<CallOptions['tools']>[number], { type: 'function' }>
export type StreamResult = Awaited<ReturnType<CurrentModel['doStream']>>
export type StreamPart = StreamResult['stream'] extends ReadableStream<infer Part> ? Part : never

export function transformed(
  result: StreamResult,
  transformer: Transformer<StreamPart, StreamPart> | undefined,
): StreamResult {
  return transformer
    ? { ...result, stream: result.stream.pipeThrough(new TransformStream(transformer)) }
    : result
}

/** An AI SDK model with what is known of its limits. */
export interface ModelOption extends Partial<ModelProfile> {
  /** A model object from any AI SDK provider, such as `openai('gpt-5')`. */
  languageModel: ModelObject
}

export const modelOption = z.optional(
  z.looseObject(
    {
      languageModel: z.looseObject(
        { doStream: z.custom((value) => typeof value === 'function', 'must be a function') },
        'must be an AI SDK model object, not a name',
      ),
      window: sizeOption,
      maxOutput: sizeOption,
    },
    'must be an object such as { languageModel, window }',
  ),
)

/** Fills in what a host left out. */
export function withProfile<Option extends ModelOption>(option: Option): Option & ModelProfile {
  const { provider, modelId } = option.languageModel
  const reasoningReplay = reasoningReplayOf(provider, modelId)
  return { key: `${provider}:${modelId}`, name: modelId, reasoningReplay, ...option }
}

/** Claude signs its reasoning against all that precedes it. Some others ask for that of every reply. */
export function reasoningReplayOf(provider: string, modelId: string): ModelProfile['reasoningReplay'] {
  if (provider.includes('anthropic') || /claude/i.test(modelId)) return 'same-prefix'
  const wantsAll = /^(?:deepseek|mistral|xai)\b/.test(provider) || /deepseek|grok/i.test(modelId)
  return wantsAll ? 'all' : 'current-turn'
}

/** The SDK adapts a model written for an earlier version. It is slow to load, so only such a model loads it. */
export async function currentModel(model: ModelObject): Promise<CurrentModel> {
  if (model.specificationVersion === 'v4') return model
  const { wrapLanguageModel } = await import('ai')
  return wrapLanguageModel({ model, middleware: [] })
}
