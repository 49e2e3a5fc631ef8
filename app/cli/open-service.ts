import {
  createService,
  defaultDataDir,
  openAiCompatibleModel,
  type Service,
  type ServiceOptions,
} from 'pleat-chat/main'
import type { Flags } from './flags.ts'

/** Reading takes no lock, and `memory` leaves the data folder alone. */
type Access = 'read' | 'write' | 'memory'

export const dataDirOf = (flags: Flags): string => flags.data ?? defaultDataDir()

/** Runs `work` on a service set up by the flags, and closes it. */
export async function withService(
  access: Access,
  flags: Flags & Pick<ServiceOptions, 'generateTitles'>,
  work: (service: Service) => Promise<void>,
): Promise<void> {
  const service = await createService({
    ...(access !== 'memory' && { dataDir: dataDirOf(flags), readOnly: access === 'read' }),
    ...(await modelsFor(flags)),
    generateTitles: flags.generateTitles,
    limits: { window: flags.window, maxOutput: flags.maxOutput },
  })
  try {
    await work(service)
  } finally {
    await service.close()
  }
}

async function modelsFor(flags: Flags): Promise<Pick<ServiceOptions, 'model' | 'summaryModel'>> {
  const { baseUrl, window, maxOutput } = flags
  if (baseUrl === undefined) {
    if (flags.model === undefined && flags.summaryModel === undefined) return {}
    throw new Error('A model name needs --base-url, the address of the server that runs it.')
  }
  const [model, summaryModel] = await Promise.all([
    openAiCompatibleModel({ baseUrl, model: flags.model, window, maxOutput }),
    flags.summaryModel === undefined
      ? undefined
      : openAiCompatibleModel({ baseUrl, model: flags.summaryModel }),
  ])
  // Where the server does not say, the given window is a better guess than the assumed one.
  return { model, summaryModel: summaryModel && { ...summaryModel, window: summaryModel.window ?? window } }
}
