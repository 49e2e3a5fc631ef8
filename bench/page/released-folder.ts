import { randomUUID } from 'node:crypto'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import { gunzipSync } from 'node:zlib'
import { itemKey } from '../../main/storage/item-key.ts'
import { roughTokens } from '../engines/fake-model.ts'
import { ROOT } from '../harness/build.ts'
import { Corpus } from '../harness/corpus.ts'
import type { Bench } from '../harness/measure.ts'
import { newFolder } from '../harness/stored.ts'

/** The branch of the fixture's newest conversation, and how many items it has. */
const BRANCH_ID = 34
const LENGTH = 4

/** A folder that Pleat 0.1.0 wrote, with `size` messages added in its format. Its old search index does not cover them. */
export function releasedFolder(bench: Bench, size: number): string {
  const folder = newFolder(bench)
  const path = join(folder, 'pleat.db')
  writeFileSync(path, gunzipSync(readFileSync(join(ROOT, 'test/fixtures/version-1/pleat.db.gz'))))
  const database = new DatabaseSync(path)
  const insert = database.prepare('INSERT INTO items VALUES (?, ?, 0, ?)')
  database.exec('BEGIN')
  for (const [index, { role, content: text }] of new Corpus(bench.data).history(size).entries()) {
    const item = { id: randomUUID(), seq: LENGTH + index, role, text, tokens: roughTokens(text) }
    insert.run(itemKey(BRANCH_ID, item.seq), item.tokens, JSON.stringify(item))
  }
  database.exec('COMMIT')
  database.close()
  return folder
}
