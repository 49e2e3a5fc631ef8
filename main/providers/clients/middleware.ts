import type { LanguageModelMiddleware } from 'ai'
import type { CallOptions, CurrentModel } from '../../../src/ai-sdk/model.ts'

export interface ClientSettings {
  baseURL: string
  apiKey: string
  fetch: typeof fetch
}

export type Middleware = Pick<LanguageModelMiddleware, 'transformParams' | 'wrapGenerate' | 'wrapStream'>

function wrapOnce(
  model: CurrentModel,
  { transformParams, wrapGenerate, wrapStream }: Middleware,
): CurrentModel {
  async function prepare(type: 'generate' | 'stream', given: CallOptions) {
    const params = (await transformParams?.({ type, model, params: given })) ?? given
    return {
      model,
      params,
      doGenerate: () => model.doGenerate(params),
      doStream: () => model.doStream(params),
    }
  }
  const { specificationVersion, provider, modelId } = model
  return {
    specificationVersion,
    provider,
    modelId,
    supportedUrls: {},
    doGenerate: (given) =>
      prepare('generate', given).then((call) => wrapGenerate?.(call) ?? call.doGenerate()),
    doStream: (given) => prepare('stream', given).then((call) => wrapStream?.(call) ?? call.doStream()),
  }
}

/** What `wrapLanguageModel` does, without the wait for all of `ai` to load. The first middleware is the outermost. */
export function wrap(model: CurrentModel, ...middleware: Middleware[]): CurrentModel {
  return middleware.reduceRight(wrapOnce, model)
}
