import type { ImportReport } from 'pleat-chat'
import type { Service } from 'pleat-chat/main'
import type { JsonFlags } from '../flags.ts'
import { withService } from '../open-service.ts'
import { withProgress } from '../progress.ts'
import { inProject, type ProjectFlags } from '../projects.ts'
import { counted, note, printJson, printTable, titleOf } from '../terminal.ts'

export function importFiles(files: string[], flags: JsonFlags & ProjectFlags): Promise<void> {
  return withService('write', { data: flags.data }, async (service) => {
    const conversations = await inProject(service, flags.project, (projectId) =>
      importWithProgress(service, files, projectId),
    )
    if (flags.json) return printJson(conversations.map(({ id, title, items }) => ({ id, title, items })))
    printTable(
      ['ID', 'ITEMS', 'TITLE'],
      conversations.map((each) => [each.id, String(each.items), titleOf(each)]),
    )
  })
}

export async function importWithProgress(
  service: Service,
  files: string[],
  projectId?: string,
): Promise<ImportReport['conversations']> {
  let status = 'Importing'
  const unsubscribe = service.subscribe(({ event }) => {
    if (event.type !== 'import') return
    const { done, conversations } = event.progress
    status = `Importing: ${Math.floor(done * 100)}%, ${counted(conversations, 'conversation')}`
  })
  const report = await withProgress(() => status, service.importFiles(files, { projectId })).finally(
    unsubscribe,
  )
  for (const line of report.summary) note(line)
  return report.conversations
}
