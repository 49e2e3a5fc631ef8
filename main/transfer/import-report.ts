import { basename } from 'node:path'
import { SKIP_REASONS, type SkipReason } from '../../src/formats/read-context.ts'
import type { ImportedConversation, ImportReport } from '../../src/protocol/transfer.ts'

const FILES_NAMED = 10

const counted = (count: number, one: string, several = `${one}s`): string =>
  `${count.toLocaleString('en')} ${count === 1 ? one : several}`

/** What a restore has to add. `waiting` counts providers and tool servers. */
export interface Restored {
  copies: number
  projects: number
  waiting: number
}

/** `otherFiles` held no conversation. */
export function reportOf(
  conversations: ImportedConversation[],
  skipped: ReadonlyMap<SkipReason, number>,
  otherFiles: readonly string[],
  { copies, projects, waiting }: Restored,
): ImportReport {
  const fresh = conversations.filter((each) => !each.duplicate && !each.updated)
  const updated = conversations.filter((each) => each.updated)
  const duplicates = conversations.filter((each) => each.duplicate)
  const messages = (some: ImportedConversation[], noun: string): string =>
    counted(
      some.reduce((sum, each) => sum + each.added, 0),
      noun,
    )
  const leftOut = [...skipped].map(([reason, count]) => counted(count, SKIP_REASONS[reason], reason))
  const names = otherFiles.slice(0, FILES_NAMED).map((name) => basename(name))
  if (otherFiles.length > names.length) names.push(`and ${otherFiles.length - names.length} more`)

  const summary = [
    (fresh.length > 0 || conversations.length === 0) &&
      `Imported ${counted(fresh.length, 'conversation')} with ${messages(fresh, 'message')}.`,
    copies > 0 &&
      `Added as a copy, because messages have since been deleted from the original: ${counted(copies, 'conversation')}.`,
    updated.length > 0 &&
      `Brought up to date: ${counted(updated.length, 'conversation')}, with ${messages(updated, 'new message')}.`,
    duplicates.length > 0 && `Already here: ${counted(duplicates.length, 'conversation')}.`,
    projects > 0 && `Restored ${counted(projects, 'project')}.`,
    waiting > 0 &&
      `${counted(waiting, 'provider or tool server waits', 'providers or tool servers wait')} for you to confirm in Settings.`,
    leftOut.length > 0 && `Left out: ${leftOut.join(', ')}.`,
    names.length > 0 && `Passed over: ${names.join(', ')}.`,
  ].filter((line) => line !== false)
  const files = otherFiles.length > 0 && { 'files without conversations': otherFiles.length }
  return { conversations, skipped: { ...Object.fromEntries(skipped), ...files }, summary }
}
