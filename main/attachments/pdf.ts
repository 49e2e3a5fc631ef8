import { once } from 'node:events'
import { Worker } from 'node:worker_threads'
import { PleatError } from '../../src/failures/failure.ts'
import type { PdfReply } from './pdf-worker.ts'

const TIME_LIMIT_MS = 60_000
const HEAP_LIMIT_MB = 512

/** The text of a PDF, page by page. It is read in a worker, since one page can take seconds, or never end. */
export async function pdfText(name: string, bytes: Uint8Array, closing: AbortSignal): Promise<string> {
  const { workerUrl } = await import('./pdf-worker.ts')
  const worker = new Worker(new URL(workerUrl), {
    workerData: { pleatPdf: bytes },
    execArgv: [],
    resourceLimits: { maxOldGenerationSizeMb: HEAP_LIMIT_MB },
  })
  const timeout = AbortSignal.timeout(TIME_LIMIT_MS)
  const [reply] = (await once(worker, 'message', { signal: AbortSignal.any([closing, timeout]) })
    .catch((error: NodeJS.ErrnoException) => {
      closing.throwIfAborted()
      if (!timeout.aborted && error.code !== 'ERR_WORKER_OUT_OF_MEMORY') throw error
      throw new PleatError('over-limit', `${name} takes too much time or memory to read. Attach part of it.`)
    })
    .finally(() => worker.terminate())) as [PdfReply]

  if ('error' in reply) {
    const cause =
      reply.error === 'PasswordException'
        ? 'is protected by a password. Save a copy without one.'
        : 'is a damaged PDF. Save or download it again.'
    throw new PleatError('invalid-input', `${name} ${cause}`)
  }
  const pages = reply.pages.flatMap((text, index) =>
    text.trim() ? `[Page ${index + 1}]\n${text.trim()}` : [],
  )
  if (pages.length === 0) {
    throw new PleatError(
      'invalid-input',
      `${name} holds no text. If it is a scan, attach its pages as images.`,
    )
  }
  return pages.join('\n\n')
}
