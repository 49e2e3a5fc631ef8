import * as z from 'zod/mini'
import { type Fields, fieldsOf, listOf, textOf } from '../messages/fields.ts'
import { Malformed } from '../messages/malformed.ts'
import type { ReadContext } from './read-context.ts'

/** A backup is a JSON list: one object with this header and the setup, then an archive of each conversation. */
export const BACKUP_HEADER = { format: 'pleat-backup', version: 1 } as const

/**
 * An archive's bulk comes before it as elements of their own, so that no conversation outgrows the limits on one:
 * `{ format, id, base64 }` for each file, and `{ format, branch, list, record }` for each item, cut and checkpoint.
 */
export const FILE_FORMAT = 'pleat-file'
export const RECORD_FORMAT = 'pleat-record'

/** Whoever owns a setting or a project checks it when it is restored. */
const setupSchema = z.object({
  settings: z.record(z.string(), z.unknown()),
  projects: z.array(z.looseObject({ id: z.string() })),
})

/** All that a backup holds besides conversations. */
export type BackupSetup = z.infer<typeof setupSchema>

export function readBackupSetup(header: { version?: unknown }): BackupSetup {
  if (typeof header.version === 'number' && header.version > BACKUP_HEADER.version)
    throw new Malformed('this backup was written by a newer Pleat. Update Pleat to restore it.')
  const { data } = setupSchema.safeParse(header)
  if (!data) throw new Malformed('the settings at the start of this backup are damaged.')
  return data
}

/** Gathers the elements that come before an archive, and puts them into it. */
export class ArchiveParts {
  readonly #context: ReadContext
  readonly #records: Fields[] = []

  constructor(context: ReadContext) {
    this.#context = context
  }

  /** Says whether the element is one of them. */
  take(element: Fields): boolean {
    if (element.format === RECORD_FORMAT) this.#records.push(element)
    else if (element.format !== FILE_FORMAT) return false
    else this.#context.archivedContent(textOf(element.id), textOf(element.base64))
    return true
  }

  addTo(archive: Fields): void {
    const branches = listOf(archive.branches)
    for (const { branch, list, record = null } of this.#records.splice(0)) {
      const records = fieldsOf(branches[typeof branch === 'number' ? branch : -1])[textOf(list)]
      if (!Array.isArray(records))
        throw new Malformed('the backup is damaged: a record belongs to no branch.')
      records.push(record)
    }
  }
}
