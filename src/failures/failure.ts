/** The cause and the next step for every way in which Pleat can fail. */
const advice = {
  'no-model': 'No model is connected. Connect one in Settings, or pass --base-url and --model.',
  'model-removed':
    'The model chosen for this conversation is no longer set up, so nothing was sent. Pick a model, or add its provider again.',
  'summary-model-removed':
    'The model chosen for summaries is no longer set up, so nothing was sent to it. Pick another in Settings.',
  'provider-unconfirmed':
    'This provider came from a backup, so nothing was sent. Check its address in Settings and confirm it.',
  'key-missing': 'This provider needs its API key, so nothing was sent. Enter the key in Settings.',
  'not-an-api':
    "The server's answer is not a model's reply. Check the address, and any proxy or sign-in before it.",
  unreachable:
    'The model server could not be reached. Check that it is running and that its address is right.',
  'key-rejected': 'The provider refused the API key, or none was given. Replace the key and try again.',
  'model-not-found': 'The server does not know this model. Check the model name and the address.',
  'rate-limited': 'The provider is limiting requests. Wait a moment and try again.',
  'over-rate-cap':
    "This request alone is over your account's tokens-per-minute cap. Set the model's window below that cap, so that Pleat compacts to fit it, or raise the cap.",
  billing: 'The provider refused for lack of credit or a spending cap. Check your plan with the provider.',
  'too-many-bytes': 'The request is too many bytes for the server. Remove large attachments, or compact.',
  overflow:
    "The request is larger than the model's window. Set the right window size, or pick a larger model.",
  'output-limit': 'The server refused the output limit. Set a lower one for this model.',
  'request-refused': 'The provider refused the request. Try again, or pick another model.',
  'server-error': 'The model server failed. Try again in a moment.',
  'stream-broken': 'The connection broke in the middle of the reply. What arrived is kept; try again.',
  'timed-out': 'The model did not answer in time. Try again, or pick another model.',
  'empty-reply': 'The model sent an empty reply. Try again, or pick another model.',
  'too-many-rounds': 'The model kept calling tools, so the turn was stopped. Send a message to go on.',

  'message-too-large':
    'This message is larger than the model can read. Shorten it, attach it as a file or pick a model with a larger window.',
  'system-too-large':
    "The system prompt and tools leave no room in the model's window. Shorten them or pick a larger model.",
  'context-full': 'The context is full and automatic compaction is off. Compact, then try again.',
  'nothing-to-fold': 'There is nothing to compact yet: the latest turns always stay word for word.',
  'no-progress': 'The summary was no smaller than what it would replace. Compact again when there is more.',
  'no-room': 'Even after compaction the request does not fit. Pick a model with a larger window.',
  'turn-too-large': 'One turn is too large for the summary model. Use the quick summary or a larger model.',
  'too-many-stages': 'The summary needed more stages than one run allows. Compact again to continue.',
  'summary-cut-off':
    "The summary was cut off at the model's output limit. Try again or use the quick summary.",
  'not-a-summary':
    "The model's reply was not a summary of the conversation. Try again or use the quick summary.",
  stale: 'The conversation changed meanwhile. Try again.',
  cancelled: 'Cancelled.',
  interrupted: 'Pleat was closed before this finished. Try again.',

  busy: 'This conversation is busy. Wait for it to finish, or stop it.',
  'not-found': 'That no longer exists. It may have been deleted.',
  'invalid-input': 'The input is not valid.',
  'over-limit': 'The input is over a size limit.',
  'import-failed': 'Nothing was imported.',
  'backup-failed': 'No backup was written.',
  'tool-server': 'A tool server failed. Check its command or address in Settings.',
  disconnected: 'The connection to Pleat was lost. Check that it is still running.',

  'storage-full': 'The disk is full. Free some space and try again; what was saved before is safe.',
  'storage-locked': 'Another Pleat is writing to this data folder. Close it, or use another folder.',
  'storage-read-only': 'The data folder cannot be written to. Check its permissions, or use another folder.',
  'storage-damaged':
    'The database is damaged and was left untouched. Restore a backup, or use another folder.',
  'storage-too-new': 'This data was written by a newer Pleat and was left untouched. Upgrade to open it.',
  internal: 'Something went wrong inside Pleat. Try again, and report it if it repeats.',
} as const

/** Every way in which Pleat can fail, by name. */
export type FailureCode = keyof typeof advice

/** A failure as plain data, so that it survives any channel. */
export interface Failure {
  code: FailureCode
  /** The cause and the next step, ready to show. */
  message: string
}

/** `detail` says what is particular to this case, such as a size or the provider's own words. */
export function failure(code: FailureCode, detail?: string): Failure {
  return { code, message: detail ? `${advice[code]} ${detail}` : advice[code] }
}

/** What Pleat throws. Switch on `failure.code`. */
export class PleatError extends Error {
  override readonly name = 'PleatError'
  readonly failure: Failure

  constructor(cause: Failure | FailureCode, detail?: string) {
    const resolved = typeof cause === 'string' ? failure(cause, detail) : cause
    super(resolved.message)
    this.failure = resolved
  }
}

/** The failure inside a `PleatError`. Anything else becomes an `internal` one. */
export function toFailure(error: unknown): Failure {
  if (error instanceof PleatError) return error.failure
  return failure('internal', error instanceof Error ? `(${error.message})` : undefined)
}
