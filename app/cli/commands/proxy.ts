import { startProxy } from 'pleat-chat/main'
import type { Flags } from '../flags.ts'
import { dataDirOf } from '../open-service.ts'
import { serveUntilStopped } from '../serve-until-stopped.ts'
import { note } from '../terminal.ts'

export async function run(flags: Flags & { port?: number }): Promise<void> {
  const { baseUrl, port, window, maxOutput, summaryModel } = flags
  if (baseUrl === undefined) throw new Error('Give --base-url, the server that requests are passed on to.')
  if (flags.model !== undefined) note('Each client names its own model, so --model is not used.')
  const options = { baseUrl, port, window, maxOutput, summaryModel, dataDir: dataDirOf(flags), log: note }
  await serveUntilStopped(startProxy(options), port, 'Give your chat app this as its OpenAI base URL.')
}
