import * as z from 'zod/mini'
import { Malformed } from '../messages/malformed.ts'

/** A backup is a JSON list: one object with this header and the setup, then an archive of each conversation. */
export const BACKUP_HEADER = { format: 'pleat-backup', version: 1 } as const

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
