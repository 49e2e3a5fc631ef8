import { parentPort, workerData } from 'node:worker_threads'

// Import nothing else statically: a bundler must leave this module in a file of its own, for a worker to run.

/** Where this module is, bundled or not. */
export const workerUrl = import.meta.url

export type PdfReply = { pages: string[] } | { error: string }

async function readPages(bytes: Uint8Array): Promise<PdfReply> {
  const { extractText, getDocumentProxy } = await import('unpdf')
  try {
    return { pages: (await extractText(await getDocumentProxy(bytes, { verbosity: 0 }))).text }
  } catch (error) {
    return { error: error instanceof Error ? error.name : 'Error' }
  }
}

const bytes = (workerData as { pleatPdf?: Uint8Array } | null)?.pleatPdf
if (bytes) void readPages(bytes).then((reply) => parentPort?.postMessage(reply))
