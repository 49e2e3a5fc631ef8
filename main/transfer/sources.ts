import { createReadStream } from 'node:fs'
import { type FileHandle, open, readdir, stat } from 'node:fs/promises'
import { basename, join } from 'node:path'
import { PleatError } from '../../src/failures/failure.ts'
import { at, Malformed } from '../../src/formats/malformed.ts'
import type { SkipReason } from '../../src/formats/read-context.ts'
import { LIMITS } from '../../src/limits.ts'
import { openTemporaryFile } from './temporary-file.ts'

const PIECE_BYTES = 128 * 1024

/** A file on disk, uploaded, or inside a zip. */
export interface Entry {
  name: string
  size: number
  read(): AsyncIterable<Buffer>
}

/** A JSON file to import. */
export interface Source extends Entry {
  /** The file, folder or zip that the user gave. */
  given: string
  /** It came along with others, and may be about something else. */
  optional: boolean
  /** The other files of its export, by the id that a message knows them by. */
  assets?: ReadonlyMap<string, Entry>
}

const CONVERSATIONS = /(?:^|[\\/])conversations(?:[-_ ]?\(?\d+\)?)?\.jsonl?$/i
const COMPANION =
  /(?:^|[\\/])(?:export_manifest|users?|user_settings|message_feedback|shared_conversations|model_comparisons|projects|memories)\.json$/i
const SYSTEM_FILE = /(?:^|\/)(?:__MACOSX\/|\.)/
const ASSET_ID = /(?:^|\/)(file[-_][a-z\d]+)[^/]*$/i

/** Finds the JSON files of one import, in the files, folders and zips that it was given. */
export class Sources {
  readonly all: Source[] = []
  readonly #given: string[] = []
  readonly #files: FileHandle[] = []
  readonly #skip: (reason: SkipReason, count: number) => void
  #unpacked = 0

  constructor(skip: (reason: SkipReason, count: number) => void) {
    this.#skip = skip
  }

  async addPath(path: string): Promise<void> {
    this.#given.push(path)
    try {
      const stats = await stat(path)
      if (stats.isDirectory()) return await this.#addBundle(path, await listFolder(path), true)
      const entry = { name: path, size: stats.size, read: () => createReadStream(path) }
      // A pipe can be read only once, and a zip not at all from one.
      if (!stats.isFile()) return await this.#addCopy(path, entry, true)
      const file = await open(path)
      if (await isZip(file)) {
        this.#files.push(file)
        return await this.#addZip(path, file, true)
      }
      await file.close()
      this.#add({ ...entry, optional: COMPANION.test(path) })
    } catch (error) {
      throw unreadable(path, error)
    }
  }

  /** The caller closes `file`, once the import is over. */
  async addUpload(name: string, file: FileHandle): Promise<void> {
    this.#given.push(name)
    await this.#addFile(name, file, true).catch((error: unknown) => Promise.reject(unreadable(name, error)))
  }

  /** The first thing that the user gave in vain. Part of an unpacked export may be empty, if not all of it is. */
  firstEmpty(fruitful: ReadonlySet<string>): string | undefined {
    const mayBeEmpty = (name: string): boolean =>
      fruitful.size > 0 && (COMPANION.test(name) || CONVERSATIONS.test(name))
    return this.#given.find((name) => !fruitful.has(name) && !mayBeEmpty(name))
  }

  async close(): Promise<void> {
    await Promise.all(this.#files.map((file) => file.close()))
  }

  async #addFile(name: string, file: FileHandle, mayNest: boolean): Promise<void> {
    if (await isZip(file)) return this.#addZip(name, file, mayNest)
    const { size } = await file.stat()
    const read = () => file.createReadStream({ start: 0, autoClose: false, highWaterMark: PIECE_BYTES })
    this.#add({ name, size, read, optional: false })
  }

  #add(source: Omit<Source, 'given'>): void {
    this.#count(source.size)
    this.all.push({ ...source, given: this.#given.at(-1)! })
  }

  #count(bytes: number): void {
    if ((this.#unpacked += bytes) <= LIMITS.importBytes) return
    const limit = `${LIMITS.importBytes / 2 ** 30} GB`
    throw new PleatError(
      'over-limit',
      `Nothing was imported: one import may unpack to ${limit}. Import it in parts.`,
    )
  }

  async #addZip(name: string, file: FileHandle, mayNest: boolean): Promise<void> {
    const { listZip } = await import('./zip.ts')
    const entries = await listZip(file).catch((error: unknown) => Promise.reject(at(name, error)))
    await this.#addBundle(name, entries, mayNest)
  }

  async #addCopy(name: string, entry: Entry, mayNest: boolean): Promise<void> {
    const copy = await openTemporaryFile()
    this.#files.push(copy)
    for await (const piece of entry.read()) {
      this.#count(piece.length)
      await copy.appendFile(piece)
    }
    await this.#addFile(name, copy, mayNest)
  }

  async #addBundle(bundle: string, listed: Entry[], mayNest: boolean): Promise<void> {
    const entries = listed
      .filter(({ name }) => !SYSTEM_FILE.test(name))
      .toSorted((a, b) => (a.name < b.name ? -1 : 1))
    const assets = new Map(entries.map((entry) => [ASSET_ID.exec(entry.name)?.[1] ?? '', entry]))
    assets.delete('')
    const json = entries.filter(({ name }) => /\.jsonl?$/i.test(name))
    // Beside a vendor's conversations, other JSON files are settings, or files that the user once attached.
    const named = json.filter(({ name }) => CONVERSATIONS.test(name))
    for (const entry of named.length > 0 ? named : json) {
      this.#add({ ...entry, name: `${bundle}/${entry.name}`, optional: named.length === 0, assets })
    }
    if (named.length > 0) return this.#skip('files without conversations', json.length - named.length)
    // OpenAI's privacy portal wraps the export in another zip.
    for (const entry of mayNest ? entries : []) {
      if (/^conversations.*\.zip$/i.test(basename(entry.name)))
        await this.#addCopy(`${bundle}/${entry.name}`, entry, false)
    }
  }
}

async function isZip(file: FileHandle): Promise<boolean> {
  const { buffer } = await file.read(Buffer.alloc(2), 0, 2, 0)
  return buffer.toString('latin1') === 'PK'
}

async function listFolder(folder: string): Promise<Entry[]> {
  const entries: Entry[] = []
  for (const name of await readdir(folder)) {
    const path = join(folder, name)
    const stats = await stat(path)
    if (stats.isFile()) entries.push({ name, size: stats.size, read: () => createReadStream(path) })
  }
  return entries
}

const READ_FAULTS: Record<string, string> = {
  ENOENT: 'there is no such file.',
  ENOTDIR: 'there is no such file.',
  EACCES: 'you have no permission to read it.',
  EPERM: 'you have no permission to read it.',
  ERR_ENCODING_INVALID_ENCODED_DATA:
    'this is neither a zip nor JSON in UTF-8. If it is JSON, save it as UTF-8.',
}

/** Names the file in an error met while reading it. */
export function unreadable(name: string, error: unknown): unknown {
  if (error instanceof Malformed) return error.places[0]?.startsWith(name) ? error : at(name, error)
  const cause = READ_FAULTS[(error as NodeJS.ErrnoException).code ?? '']
  return cause ? at(name, new Malformed(cause)) : error
}
