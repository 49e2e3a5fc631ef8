import { existsSync } from 'node:fs'
import { parentPort, workerData } from 'node:worker_threads'

// Import only Node's own modules statically: a bundler must leave this module in a file of its own, for a worker to run.

/** Where this module is, bundled or not. */
export const workerUrl = import.meta.url

export interface DocumentInput {
  kind: 'pdf' | 'word'
  bytes: Uint8Array
  /** The most that a Word document may unpack to. */
  mostBytes: number
}

export type DocumentReply = { text: string } | { fault: 'password' | 'damaged' | 'too-large' | 'other-kind' }

async function readPdf({ bytes }: DocumentInput): Promise<DocumentReply> {
  const { extractText, getDocumentProxy } = await import('unpdf')
  // Without these tables, much Chinese, Japanese and Korean text is dropped in silence. The build copies them here from
  // pdfjs-dist, which is too large to depend on. Run from source, unpdf finds that package itself.
  const cMapUrl = `${import.meta.dirname}/pdf-cmaps/`
  const tables = existsSync(cMapUrl) && { cMapUrl, cMapPacked: true }
  const { text: pages } = await extractText(await getDocumentProxy(bytes, { verbosity: 0, ...tables }))
  const numbered = pages.flatMap((text, index) => (text.trim() ? `[Page ${index + 1}]\n${text.trim()}` : []))
  return { text: numbered.join('\n\n') }
}

/** By way of HTML, since mammoth's plain text loses tables, list numbers, links and footnotes. */
async function readWord({ bytes, mostBytes }: DocumentInput): Promise<DocumentReply> {
  const [{ default: mammoth }, { convert }, { default: yauzl }] = await Promise.all([
    import('mammoth'),
    import('html-to-text'),
    import('yauzl'),
  ])
  const buffer = Buffer.from(bytes)
  // What mammoth unpacks lies outside the heap and its limit, so the sizes are checked first.
  const zip = await yauzl.fromBufferPromise(buffer)
  let unpacked = 0
  let isWord = false
  for await (const entry of zip.eachEntry()) {
    isWord ||= entry.fileName.startsWith('word/')
    for await (const piece of (await zip.openReadStreamPromise(entry)) as AsyncIterable<Buffer>)
      if ((unpacked += piece.length) > mostBytes) return { fault: 'too-large' }
  }
  if (!isWord) return { fault: 'other-kind' }

  const convertImage = mammoth.images.imgElement(async () => ({ src: '' }))
  const { value: html } = await mammoth.convertToHtml({ buffer }, { convertImage })
  const headings = ['h1', 'h2', 'h3', 'h4', 'h5', 'h6'].map((selector) => ({
    selector,
    options: { uppercase: false },
  }))
  const table = { uppercaseHeaderCells: false, maxColumnWidth: Infinity }
  const selectors = [...headings, { selector: 'table', format: 'dataTable', options: table }]
  return { text: convert(html, { wordwrap: false, selectors }) }
}

function faultOf(error: Error): DocumentReply {
  return { fault: error.name === 'PasswordException' ? 'password' : 'damaged' }
}

const input = (workerData as { pleatDocument?: DocumentInput } | null)?.pleatDocument
if (input) {
  const read = input.kind === 'pdf' ? readPdf : readWord
  void read(input)
    .catch(faultOf)
    .then((reply) => parentPort?.postMessage(reply))
}
