import { isDeepStrictEqual } from 'node:util'
import type { ArchivedConversation } from '../../src/formats/archive.ts'
import type { StoredConversation } from '../storage/conversations.ts'
import type { Staging } from './staging.ts'
import { asTitle } from './title.ts'

/** What the user sets on a conversation. */
const SETTINGS = [
  'title',
  'titleItemId',
  'archived',
  'model',
  'systemPrompt',
  'autoCompact',
  'window',
  'temperature',
  'reasoningEffort',
] as const

/** Takes the archive's title and settings if they were changed later than those here, and says whether it does. */
export function stageSettings(id: string, archived: ArchivedConversation, staging: Staging): boolean {
  const { conversations } = staging.store
  const given = { ...archived, title: asTitle(archived.title, 2000) }
  const applies = (here: StoredConversation): boolean => {
    const own = { ...here, title: asTitle(here.title, 2000) }
    return isNewer(archived, here) && SETTINGS.some((key) => !isDeepStrictEqual(given[key], own[key]))
  }
  if (!applies(conversations.get(id))) return false
  const changes = Object.fromEntries([...SETTINGS, 'changedAt' as const].map((key) => [key, given[key]]))
  staging.onPublish(id, () => applies(conversations.get(id)) && conversations.update(id, changes))
  return true
}

function isNewer(archived: ArchivedConversation, here: StoredConversation): boolean {
  const [theirs = '', ours = ''] = [archived.changedAt, here.changedAt]
  return theirs === ours ? archived.updatedAt >= here.updatedAt : theirs > ours
}

/** Takes the archive's draft, unless that would replace the user's own or bring back one that has since been sent. */
export async function stageDraft(
  id: string,
  archived: ArchivedConversation,
  isHere: boolean,
  staging: Staging,
): Promise<boolean> {
  const { conversations, attachments } = staging.store
  const { draft, draftFiles = [], updatedAt } = archived
  if (isHere && updatedAt < conversations.get(id).updatedAt) return false
  const takesText = (): boolean =>
    draft !== conversations.draft(id) && draft.startsWith(conversations.draft(id))
  const own = attachments.ofDraft(id)
  const lacking = draftFiles.filter(
    (file) => !own.some(({ name, bytes }) => name === file.name && bytes === file.bytes),
  )
  if (!takesText() && lacking.length === 0) return false

  const files = await staging.addFiles(lacking)
  const save = (): void => {
    if (takesText()) conversations.saveDraft(id, draft)
    attachments.saveDraft(
      id,
      [...attachments.ofDraft(id), ...files].map((file) => file.id),
    )
  }
  if (isHere) staging.onPublish(id, save)
  else await staging.queue.add(save)
  return true
}
