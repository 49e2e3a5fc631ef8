import { fstatSync, readSync, writeSync } from 'node:fs'

const PAGES_PER_STEP = 1024
/** The length of a b-tree page's header, by its first byte. Every other page starts with a page number. */
const HEADER_LENGTHS: Record<number, number> = { 2: 12, 5: 12, 10: 8, 13: 8 }
/** Beyond this many pages, a page number could pass for one of those bytes. */
const MOST_PAGES = 2 ** 25

/**
 * When SQLite rebalances a tree it can leave an old copy of a row in the unused middle of a page, which
 * `secure_delete` does not clear. SQLite never reads that gap, so it is zeroed in the file (H5). VACUUM would do it
 * too, but blocks for as long as the database is large. Take each step with the write-ahead log empty.
 */
export function* wipePageGaps(file: number, pageSize: number): Generator<void> {
  const pages = Buffer.alloc(PAGES_PER_STEP * pageSize)
  const zeros = Buffer.alloc(pageSize)
  // The first page holds only the schema.
  for (let offset = pageSize; fstatSync(file).size < MOST_PAGES * pageSize; offset += pages.length) {
    const length = readSync(file, pages, 0, pages.length, offset)
    for (let page = 0; page + pageSize <= length; page += pageSize) {
      const header = HEADER_LENGTHS[pages[page]!]
      if (!header) continue
      const from = page + header + 2 * pages.readUInt16BE(page + 3)
      const to = page + Math.min(pageSize, pages.readUInt16BE(page + 5))
      if (from < to && zeros.compare(pages, from, to, 0, to - from) !== 0)
        writeSync(file, zeros, 0, to - from, offset + from)
    }
    if (length < pages.length) return
    yield
  }
}
