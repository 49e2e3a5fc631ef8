import type { LanguageModelMiddleware, wrapLanguageModel } from 'ai'

/** A model as a provider's client package presents it. */
export type Client = ReturnType<typeof wrapLanguageModel>
export type CallOptions = Parameters<Client['doStream']>[0]
export type Prompt = CallOptions['prompt']
type StreamResult = Awaited<ReturnType<Client['doStream']>>
export type StreamPart = StreamResult['stream'] extends ReadableStream<infer Part> ? Part : never

export interface ClientSettings {
  baseURL: string
  apiKey: string
  fetch: typeof fetch
}

export function transformed(
  result: StreamResult,
  transformer: Transformer<StreamPart, StreamPart>,
): StreamResult {
  return { ...result, stream: result.stream.pipeThrough(new TransformStream(transformer)) }
}

export type Middleware = Pick<LanguageModelMiddleware, 'transformParams' | 'wrapGenerate' | 'wrapStream'>

function wrapOnce(model: Client, { transformParams, wrapGenerate, wrapStream }: Middleware): Client {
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
export function wrap(model: Client, ...middleware: Middleware[]): Client {
  return middleware.reduceRight(wrapOnce, model)
}
