import type { AttachmentView, QueuedMessage } from '../../src/protocol/views.ts'
import { newId } from './client.ts'
import type { StoreCore } from './state.ts'

const SAVE_AFTER_MS = 300

/** Puts text that was handed back before what has been typed since, so that neither is lost. */
export function mergeDrafts(returned: string, typed: string): string {
  if (!returned) return typed
  return !typed || returned.endsWith(`\n${typed}`) ? returned : `${returned}\n\n${typed}`
}

/** The files of both lists, each once. */
export function mergeFiles(first: AttachmentView[], second: AttachmentView[]): AttachmentView[] {
  return [...new Map([...first, ...second].map((file) => [file.id, file])).values()]
}

/** Changes the files on an open conversation's draft, and saves it at once. */
export function changeFiles(
  core: StoreCore,
  conversationId: string,
  change: (files: AttachmentView[]) => AttachmentView[],
): void {
  const thread = core.get().threads[conversationId]
  if (!thread) return
  const attachments = change(thread.attachments)
  core.updateThread(conversationId, (changed) => void (changed.attachments = attachments))
  const attachmentIds = attachments.map(({ id }) => id)
  // As for the text, a failure is left for sending to name.
  core.call('saveDraft', { conversationId, text: thread.draft, attachmentIds }).catch(() => {})
}

interface Drafts {
  setDraft(conversationId: string, text: string): void
  send(conversationId: string, text?: string): Promise<void>
  withdraw(conversationId: string, message: QueuedMessage): Promise<void>
  /** Saves at once what is waiting to be saved. */
  saveDrafts(): void
}

/** What the user is typing: shown at once, saved after a pause, and given back if sending it fails. */
export function createDrafts(core: StoreCore): Drafts {
  const unsaved = new Map<string, string>()
  let timer: ReturnType<typeof setTimeout> | undefined

  function saveDrafts(): void {
    clearTimeout(timer)
    timer = undefined
    // The text is still in the composer if this fails, and sending it will name the cause.
    for (const [conversationId, text] of unsaved)
      core.call('saveDraft', { conversationId, text }).catch(() => {})
    unsaved.clear()
  }

  function setDraft(conversationId: string, text: string): void {
    core.updateThread(conversationId, (thread) => void (thread.draft = text))
    unsaved.set(conversationId, text)
    timer ??= setTimeout(saveDrafts, SAVE_AFTER_MS)
  }

  function giveBack(conversationId: string, { text, attachments }: QueuedMessage): void {
    setDraft(conversationId, mergeDrafts(text, core.get().threads[conversationId]?.draft ?? ''))
    if (attachments.length > 0) changeFiles(core, conversationId, (files) => mergeFiles(attachments, files))
  }

  async function withdraw(conversationId: string, message: QueuedMessage): Promise<void> {
    await core.call('withdraw', { conversationId, queuedId: message.id })
    giveBack(conversationId, message)
  }

  async function send(conversationId: string, given?: string): Promise<void> {
    const { draft = '', attachments = [] } = core.get().threads[conversationId] ?? {}
    const message = { id: newId(), text: given ?? draft, attachments }
    // The service clears its copy of the draft, so one that is not being sent has to be saved again.
    const kept = given === undefined || given === draft ? '' : draft
    if (kept) setDraft(conversationId, kept)
    else unsaved.delete(conversationId)
    core.updateThread(conversationId, (thread) => {
      thread.draft = kept
      thread.attachments = []
      thread.unacknowledged.push(message)
    })
    try {
      await core.call('send', {
        conversationId,
        text: message.text,
        attachmentIds: attachments.map(({ id }) => id),
      })
    } catch (error) {
      giveBack(conversationId, message)
      throw error
    } finally {
      core.updateThread(conversationId, (thread) => {
        thread.unacknowledged = thread.unacknowledged.filter(({ id }) => id !== message.id)
      })
    }
  }

  return { setDraft, send, withdraw, saveDrafts }
}
