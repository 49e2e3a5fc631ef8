import { join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import { Database } from '../../main/storage/database.ts'
import { Store } from '../../main/storage/store.ts'

/** What a running service has committed to its files, read through a connection of the simulation's own. */
export class DataFolder {
  readonly #store: Store
  #version: unknown

  constructor(dataDir: string) {
    this.#store = new Store(
      new Database(new DatabaseSync(join(dataDir, 'pleat.db'), { readOnly: true, timeout: 20_000 })),
    )
  }

  get tables() {
    const { db } = this.#store
    const version = db.value('SELECT data_version FROM pragma_data_version')
    if (version !== this.#version) db.forget()
    this.#version = version
    return this.#store
  }

  thread(id: string) {
    const { conversations, branches } = this.tables
    const conversation = conversations.get(id)
    return { conversation, history: branches.history(conversation.branchId) }
  }

  /** The items on all of a conversation's branches. */
  allItems(id: string, which?: 'own') {
    const { branches } = this.tables
    return branches
      .of(id)
      .flatMap((branch) => branches.history(branch.id).read(which ? branch.fork : 0, 2 ** 20))
  }

  close() {
    this.#store.db.close()
  }
}
