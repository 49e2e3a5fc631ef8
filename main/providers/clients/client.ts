import type { wrapLanguageModel } from 'ai'

/** A model as a provider's client package presents it. */
export type Client = ReturnType<typeof wrapLanguageModel>
export type CallOptions = Parameters<Client['doStream']>[0]
export type Prompt = CallOptions['prompt']
export type StreamResult = Awaited<ReturnType<Client['doStream']>>
export type StreamPart = StreamResult['stream'] extends ReadableStream<infer Part> ? Part : never

export function transformed(
  result: StreamResult,
  transformer: Transformer<StreamPart, StreamPart>,
): StreamResult {
  return { ...result, stream: result.stream.pipeThrough(new TransformStream(transformer)) }
}
