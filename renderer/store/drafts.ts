import type { ThreadEvent } from '../../src/protocol/events.ts'
import type { AttachmentView, QueuedMessage } from '../../src/protocol/views.ts'
import { newId } from './client.ts'
import { type EditChange, withEdit } from './edits.ts'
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

/** Notes that the draft is newer here than in the service. Call the result once the service has this change. */
function markUnsaved({ unsavedDrafts }: StoreCore, conversationId: string): () => void {
  const change = Symbol()
  unsavedDrafts.set(conversationId, change)
  return () => {
    if (unsavedDrafts.get(conversationId) === change) unsavedDrafts.delete(conversationId)
  }
}

/** The draft is still in the composer if this fails, and sending it will name the cause. */
function save(
  core: StoreCore,
  draft: { conversationId: string; text: string; attachmentIds?: string[] },
): void {
  core.call('saveDraft', draft).then(markUnsaved(core, draft.conversationId), () => {})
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
  save(core, { conversationId, text: thread.draft, attachmentIds: attachments.map(({ id }) => id) })
}

/** Takes up the draft that another window saved or sent, unless this one has a newer. */
export type AdoptDraft = (conversationId: string, event: Extract<ThreadEvent, { type: 'draft' }>) => void

interface Drafts {
  setDraft(conversationId: string, text: string): void
  setEdit(conversationId: string, change: EditChange): void
  send(conversationId: string, text?: string): Promise<void>
  withdraw(conversationId: string, message: QueuedMessage): Promise<void>
  /** Saves at once what is waiting to be saved. */
  saveDrafts(): void
  adopt: AdoptDraft
}

/** What the user is typing: shown at once, saved after a pause, and given back if sending it fails. */
export function createDrafts(core: StoreCore): Drafts {
  const unsaved = new Map<string, string>()
  /** Conversations whose draft was last changed in this window. */
  const typedHere = new Set<string>()
  let timer: ReturnType<typeof setTimeout> | undefined

  function saveDrafts(): void {
    clearTimeout(timer)
    timer = undefined
    for (const [conversationId, text] of unsaved)
      save(core, { conversationId, text: core.get().threads[conversationId]?.draft ?? text })
    unsaved.clear()
    for (const [key, edit] of core.unsavedEdits) {
      const forget = (): void => {
        if (core.unsavedEdits.get(key) === edit) core.unsavedEdits.delete(key)
      }
      // A service over a host's own messages has no such command, and the edit then lasts as long as the window.
      core.call('saveEdit', edit).then(forget, () => {})
    }
  }

  function setEdit(conversationId: string, change: EditChange): void {
    core.updateThread(conversationId, (thread) => void (thread.edits = withEdit(thread.edits, change)))
    core.unsavedEdits.set(`${conversationId} ${change.id}`, { conversationId, ...change })
    timer ??= setTimeout(saveDrafts, SAVE_AFTER_MS)
  }

  function setDraft(conversationId: string, text: string): void {
    core.updateThread(conversationId, (thread) => void (thread.draft = text))
    unsaved.set(conversationId, text)
    typedHere.add(conversationId)
    markUnsaved(core, conversationId)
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
    const markSaved = kept ? undefined : markUnsaved(core, conversationId)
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
      markSaved?.()
    } catch (error) {
      giveBack(conversationId, message)
      throw error
    } finally {
      core.updateThread(conversationId, (thread) => {
        thread.unacknowledged = thread.unacknowledged.filter(({ id }) => id !== message.id)
      })
    }
  }

  const adopt: AdoptDraft = (conversationId, { draft, attachments, sent }) => {
    const thread = core.get().threads[conversationId]
    if (!thread || core.unsavedDrafts.has(conversationId)) return
    // Some other message was sent, and this draft is still to be.
    if (typedHere.has(conversationId) && sent?.includes(thread.draft.trim()) === false)
      return setDraft(conversationId, thread.draft)
    if (draft !== thread.draft) typedHere.delete(conversationId)
    core.updateThread(conversationId, (changed) => void Object.assign(changed, { draft, attachments }))
  }

  return { setDraft, setEdit, send, withdraw, saveDrafts, adopt }
}
