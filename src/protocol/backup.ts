import * as z from 'zod/mini'

export const backupCommands = {
  /** The service writes the file, since a download could not be made readable by its owner only. */
  backup: z.strictObject({}),
}

/** A backup that has been written. */
export interface BackupReport {
  path: string
  /** Not counting side conversations. */
  conversations: number
  bytes: number
}

export interface BackupResults {
  backup: BackupReport
}
