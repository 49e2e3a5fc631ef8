import { join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'

/** The first value that a query of a data folder returns. */
export function query(dataDir: string, sql: string) {
  const database = new DatabaseSync(join(dataDir, 'pleat.db'), { readOnly: true, timeout: 20_000 })
  try {
    return Object.values(database.prepare(sql).get()!)[0]
  } finally {
    database.close()
  }
}
