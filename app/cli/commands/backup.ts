import type { Flags } from '../flags.ts'
import { withService } from '../open-service.ts'
import { withProgress } from '../progress.ts'
import { counted, figure, note } from '../terminal.ts'

export function run(file: string, flags: Flags): Promise<void> {
  return withService('read', { data: flags.data }, async (service) => {
    const { conversations, bytes } = await withProgress(service, 'Backing up', () => service.backup(file))
    note(
      `Wrote ${counted(conversations, 'conversation')} to ${file} (${figure(Math.ceil(bytes / 1000))} kB).`,
    )
  })
}
