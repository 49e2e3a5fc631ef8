import type { ImportReport } from 'pleat-chat'
import type { Service } from 'pleat-chat/main'
import type { JsonFlags } from '../flags.ts'
import { withService } from '../open-service.ts'
import { withProgress } from '../progress.ts'
import { inProject, type ProjectFlags } from '../projects.ts'
import { note, printJson, printTable, titleOf } from '../terminal.ts'

export function run(files: string[], flags: JsonFlags & ProjectFlags): Promise<void> {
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
  const report = await withProgress(service, 'Importing', () => service.importFiles(files, { projectId }))
  for (const line of report.summary) note(line)
  return report.conversations
}
