import type { Usage } from '../history/item.ts'
import { usageOf } from './call-model.ts'
import { type CallOptions, type CurrentModel, transformed } from './model.ts'

interface ModelWatcher {
  adjust(options: CallOptions): CallOptions
  onUsage(usage: Usage | undefined): void
  onStreamError(error: unknown): void
  /** Resolves to the options for another try, or rejects. */
  onRefusal(error: unknown, options: CallOptions): Promise<CallOptions>
}

/** The host makes the call, so this is how its usage and its refusals reach us. */
export function watchModel(model: CurrentModel, watcher: ModelWatcher): CurrentModel {
  const persist = async <Result>(
    given: CallOptions,
    call: (options: CallOptions) => PromiseLike<Result>,
  ): Promise<Result> => {
    for (let options = watcher.adjust(given); ;) {
      try {
        return await call(options)
      } catch (error) {
        options = watcher.adjust(await watcher.onRefusal(error, options))
      }
    }
  }
  return {
    specificationVersion: 'v4',
    provider: model.provider,
    modelId: model.modelId,
    supportedUrls: model.supportedUrls,
    async doGenerate(given) {
      const result = await persist(given, (options) => model.doGenerate(options))
      watcher.onUsage(usageOf(result.usage))
      return result
    },
    async doStream(given) {
      const result = await persist(given, (options) => model.doStream(options))
      return transformed(result, {
        transform(part, stream) {
          if (part.type === 'finish') watcher.onUsage(usageOf(part.usage))
          if (part.type === 'error') watcher.onStreamError(part.error)
          stream.enqueue(part)
        },
      })
    },
  }
}
