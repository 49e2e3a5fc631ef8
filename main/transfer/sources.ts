import { createReadStream, statSync } from 'node:fs'
import { type FileHandle, open, readdir, stat } from 'node:fs/promises'
import { basename, join } from 'node:path'
import { PleatError } from '../../src/failures/failure.ts'
import { LIMITS } from '../../src/limits.ts'
import { at, Malformed } from '../../src/messages/malformed.ts'
import { type Entry, entryOf, PIECE_BYTES, type Slice } from './entry.ts'
import { openTemporaryFile } from './temporary-file.ts'

/** A file, folder or zip that the user gave: by its path, or uploaded. */
export interface Given {
  name: string
  upload?: Slice
}

/** A file that may hold conversations. */
export interface Source extends Entry {
  /** The name of what the user gave: this file, or the folder or zip around it. */
  given: string
}

export const JSON_NAME = /\.jsonl?$/i
const CONVERSATIONS = /(?:^|[\\/])conversations(?:[-_ ]?\(?\d+\)?)?\.jsonl?$/i
const SUBAGENT = /(?:^|[\\/])agent-[^\\/]+\.jsonl$/
const SYSTEM_FILE = /(?:^|\/)(?:__MACOSX\/|\.[^/])/
/** ChatGPT's export names each attached file after its id. */
const ASSET_ID = /^file[-_][a-z\d]+/i
const REAL_ID_LENGTH = 20

/** Finds the files of one import, in the files, folders and zips that it was given. */
export class Sources {
  readonly all: Source[] = []
  /** Attached files, by the id that a message knows them by. They may come in another zip than their messages. */
  readonly assets = new Map<string, Entry>()
  /** JSON files that are not read, because their neighbours show them to be something else. */
  readonly passedOver: string[] = []
  readonly #opened: FileHandle[] = []
  #unpacked = 0

  async add(files: readonly Given[]): Promise<void> {
    const isExport = files.some(({ name }) => CONVERSATIONS.test(name))
    for (const { name, upload } of files) {
      try {
        const stats = upload ? undefined : await stat(name)
        if (stats?.isDirectory()) {
          await this.#addBundle(name, name, await this.#listFolder(name), true)
          continue
        }
        let entry = upload ? entryOf(name, upload) : this.#onDisk(name, name, stats!.size)
        // A pipe can be read only once.
        if (stats && !stats.isFile()) entry = entryOf(name, await this.#copy(entry))
        if (this.#noteAsset(entry).length >= REAL_ID_LENGTH && isExport) continue
        if (await isZip(entry)) await this.#addZip(name, entry, true)
        else this.all.push({ ...entry, given: name })
      } catch (error) {
        throw unreadable(name, error)
      }
    }
  }

  async close(): Promise<void> {
    await Promise.all(this.#opened.map((file) => file.close()))
  }

  async #addZip(given: string, zip: Entry, mayNest: boolean): Promise<void> {
    const { listZip } = await import('./zip.ts')
    const slice = await (zip.open?.() ?? this.#copy(zip))
    const entries = await listZip(slice).catch((error: unknown) => Promise.reject(at(zip.name, error)))
    await this.#addBundle(given, zip.name, entries, mayNest)
  }

  async #addBundle(given: string, bundle: string, listed: Entry[], mayNest: boolean): Promise<void> {
    const entries = listed
      .filter(({ name }) => !SYSTEM_FILE.test(name))
      .map((entry) => ({ ...entry, name: `${bundle}/${entry.name}` }))
      .toSorted((a, b) => (a.name < b.name ? -1 : 1))
    for (const entry of entries) this.#noteAsset(entry)
    // Beside a vendor's conversations, other JSON files are settings, or files that the user once attached.
    const isExport = entries.some(({ name }) => CONVERSATIONS.test(name))
    for (const entry of entries.filter(({ name }) => JSON_NAME.test(name))) {
      if (isExport ? !CONVERSATIONS.test(entry.name) : SUBAGENT.test(entry.name))
        this.passedOver.push(entry.name)
      else this.all.push({ ...entry, given, size: entry.open ? entry.size : this.#count(entry.size) })
    }
    // Claude's larger exports are several zips, and OpenAI's privacy portal wraps its own in another.
    for (const zip of mayNest && !isExport ? entries.filter(({ name }) => /\.zip$/i.test(name)) : []) {
      if (zip.open || /conversations|batch/i.test(basename(zip.name)))
        await this.#addZip(given, zip, !!zip.open)
      else this.passedOver.push(zip.name)
    }
  }

  #noteAsset(entry: Entry): string {
    const id = ASSET_ID.exec(basename(entry.name))?.[0] ?? ''
    if (id) this.assets.set(id, entry)
    return id
  }

  #onDisk(name: string, path: string, size: number): Entry {
    return {
      name,
      size,
      read: () => createReadStream(path, { highWaterMark: PIECE_BYTES }),
      open: async () => {
        const file = await open(path)
        this.#opened.push(file)
        return { fd: file.fd, start: 0, size }
      },
    }
  }

  async #listFolder(folder: string, inner = '', entries: Entry[] = []): Promise<Entry[]> {
    for (const child of await readdir(join(folder, inner), { withFileTypes: true })) {
      const name = inner + child.name
      if (SYSTEM_FILE.test(name)) continue
      if (child.isDirectory()) await this.#listFolder(folder, `${name}/`, entries)
      // A link may lead nowhere.
      const stats = statSync(join(folder, name), { throwIfNoEntry: false })
      if (
        stats?.isFile() &&
        entries.push(this.#onDisk(name, join(folder, name), stats.size)) > LIMITS.importFiles
      )
        throw new Malformed(`it has over the limit of ${LIMITS.importFiles} files.`)
    }
    return entries
  }

  async #copy(entry: Entry): Promise<Slice> {
    const copy = await openTemporaryFile()
    this.#opened.push(copy)
    let size = 0
    for await (const piece of entry.read()) {
      size += this.#count(piece.length)
      await copy.appendFile(piece)
    }
    return { fd: copy.fd, start: 0, size }
  }

  #count(bytes: number): number {
    if ((this.#unpacked += bytes) <= LIMITS.importBytes) return bytes
    const limit = `${LIMITS.importBytes / 2 ** 30} GB`
    throw new PleatError(
      'over-limit',
      `Nothing was imported: one import may unpack to ${limit}. Import it in parts.`,
    )
  }
}

async function isZip(entry: Entry): Promise<boolean> {
  for await (const piece of entry.read()) return piece.toString('latin1', 0, 2) === 'PK'
  return false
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
