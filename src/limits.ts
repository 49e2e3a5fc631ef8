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
  /** Bytes of one import, once unpacked. */
  importBytes: 4096 * MB,
  /** Characters and JSON values of one imported conversation, which is held in memory whole. */
  conversationLength: 512 * MB,
  conversationValues: 8_000_000,
  queuedMessages: 100,
} as const

/** Items in one page of a thread. */
export const PAGE_SIZE = 128
