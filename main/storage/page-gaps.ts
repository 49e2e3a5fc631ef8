import { readSync, writeSync } from 'node:fs'

const PAGES_PER_STEP = 512
/** The length of a b-tree page's header, by its first byte. Overflow and free pages start with a page number. */
const HEADER_LENGTHS: Record<number, number> = { 2: 12, 5: 12, 10: 8, 13: 8 }
/** The page at this offset holds no data. SQLite locks it, and Windows then refuses to read it. */
const LOCK_PAGE_OFFSET = 2 ** 30

/** In a larger database, the start of a page number could pass for the first byte of a b-tree page. */
export const MOST_PAGES = 2 ** 25 - 1

/**
 * When SQLite rebalances a tree it can leave an old copy of a row in the unused middle of a page, which
 * `secure_delete` does not clear. SQLite never reads that gap, so it is zeroed in the file (H5): neither a reader in
 * another process nor a crash can see a difference. VACUUM would do it too, but blocks for as long as the database is
 * large. Take each step with the write lock held and the log empty, so that no page changes between read and write.
 */
export function* wipePageGaps(file: number, pageSize: number): Generator<void> {
  const pages = Buffer.alloc(PAGES_PER_STEP * pageSize)
  const zeros = Buffer.alloc(pageSize)
  // The first page holds only the schema.
  for (let offset = pageSize; offset < MOST_PAGES * pageSize;) {
    if (offset === LOCK_PAGE_OFFSET) offset += pageSize
    const wanted = Math.min(pages.length, offset < LOCK_PAGE_OFFSET ? LOCK_PAGE_OFFSET - offset : Infinity)
    const isPointerMap = pointerMapsOf(file, pageSize)
    const length = readSync(file, pages, 0, wanted, offset)
    for (let page = 0; page + pageSize <= length; page += pageSize) {
      const header = HEADER_LENGTHS[pages[page]!]
      if (!header || isPointerMap(offset + page)) continue
      const from = page + header + 2 * pages.readUInt16BE(page + 3)
      const to = page + (pages.readUInt16BE(page + 5) || 2 ** 16)
      if (from < to && to <= page + pageSize && zeros.compare(pages, from, to, 0, to - from) !== 0)
        writeSync(file, zeros, 0, to - from, offset + from)
    }
    if (length < wanted) return
    offset += length
    yield
  }
}

/** If another program has turned `auto_vacuum` on, the file has pointer maps, which can start as a b-tree page does. */
function pointerMapsOf(file: number, pageSize: number): (offset: number) => boolean {
  const header = Buffer.alloc(100)
  readSync(file, header, 0, header.length, 0)
  if (header.readUInt32BE(52) === 0) return () => false
  const spacing = (Math.floor((pageSize - header[20]!) / 5) + 1) * pageSize
  const isPlace = (offset: number): boolean => offset % spacing === pageSize
  // One that would fall on the lock page takes the next.
  return (offset) => isPlace(offset) || (offset === LOCK_PAGE_OFFSET + pageSize && isPlace(LOCK_PAGE_OFFSET))
}
