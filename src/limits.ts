const MB = 1024 * 1024

/** Past these, input is refused at once. Each is set well above real use. */
export const LIMITS = {
  /** Characters in one typed message, draft or tool result. */
  messageLength: 2_000_000,
  attachmentBytes: 32 * MB,
  attachmentsPerMessage: 20,
  /** Characters in one frame from a client. */
  frameLength: 16 * MB,
  /** Bytes in one piece of an upload. */
  uploadPieceBytes: MB,
  /** Levels of JSON nesting in a frame or an imported file. */
  nesting: 128,
  /** Levels in a file that nests each message inside the one before it, as LibreChat's can. */
  treeNesting: 20_000,
  /** Bytes of one upload, and of what one import unpacks. */
  importBytes: 4096 * MB,
  /** Files in one imported zip or folder. */
  importFiles: 200_000,
  /** Characters and JSON values of one imported conversation, which is held in memory whole. */
  conversationLength: 500 * MB,
  conversationValues: 8_000_000,
  queuedMessages: 100,
} as const

/** Items in one page of a thread. */
export const PAGE_SIZE = 128
