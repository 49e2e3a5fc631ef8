import { once } from 'node:events'
import { Worker } from 'node:worker_threads'
import type { DocumentInput, DocumentReply } from './document-worker.ts'
import { refusal } from './refusal.ts'

const TIME_LIMIT_MS = 60_000
const MEMORY_LIMIT_MB = 512
const NAMES = { pdf: 'PDF', word: 'Word document' }

/**
 * The text of a document, or undefined for a zip that is no Word document. Each is read in a thread of its own that
 * can be ended, since one page can take seconds, or never end.
 */
export async function documentText(
  name: string,
  kind: DocumentInput['kind'],
  bytes: Uint8Array,
  closing: AbortSignal,
): Promise<string | undefined> {
  const { workerUrl } = await import('./document-worker.ts')
  const worker = new Worker(new URL(workerUrl), {
    workerData: {
      pleatDocument: { kind, bytes, mostBytes: MEMORY_LIMIT_MB * 2 ** 20 } satisfies DocumentInput,
    },
    execArgv: [],
    resourceLimits: { maxOldGenerationSizeMb: MEMORY_LIMIT_MB },
  })
  const timeout = AbortSignal.timeout(TIME_LIMIT_MS)
  const [reply] = (await once(worker, 'message', { signal: AbortSignal.any([closing, timeout]) })
    .catch((error: NodeJS.ErrnoException) => {
      closing.throwIfAborted()
      if (!timeout.aborted && error.code !== 'ERR_WORKER_OUT_OF_MEMORY') throw error
      return [{ fault: 'too-large' }]
    })
    .finally(() => worker.terminate())) as [DocumentReply]

  if ('text' in reply) {
    if (reply.text.trim()) return reply.text
    throw refusal(name, 'holds no text. If it is a scan, attach its pages as images.')
  }
  switch (reply.fault) {
    case 'other-kind':
      return undefined
    case 'too-large':
      throw refusal(name, 'takes too much time or memory to read. Attach part of it.', 'over-limit')
    case 'password':
      throw refusal(name, 'is protected by a password. Save a copy without one.')
    case 'damaged':
      throw refusal(name, `is a damaged ${NAMES[kind]}. Save or download it again.`)
  }
}
