import { allConversations } from '../conversations.ts'
import type { JsonFlags } from '../flags.ts'
import { dataDirOf, withService } from '../open-service.ts'
import { findProject, type ProjectFlags } from '../projects.ts'
import { note, printJson, printTable, titleOf } from '../terminal.ts'

export function run(flags: JsonFlags & ProjectFlags & { archived?: boolean }): Promise<void> {
  return withService('read', { data: flags.data }, async (service) => {
    const projectId = flags.project && (await findProject(service, flags.project))
    if (flags.project && !projectId) throw new Error(`No project is named "${flags.project}".`)
    const conversations = await allConversations(service, flags.archived ?? false, projectId)
    if (flags.json) {
      return printJson(
        conversations.map(({ id, title, createdAt, updatedAt }) => ({ id, title, createdAt, updatedAt })),
      )
    }
    if (conversations.length === 0) return note(`No conversations in ${flags.project ?? dataDirOf(flags)}.`)
    printTable(
      ['ID', 'UPDATED', 'TITLE'],
      conversations.map((each) => [each.id, each.updatedAt.slice(0, 10), titleOf(each)]),
    )
  })
}
