import * as z from 'zod/mini'
import { LIMITS } from '../limits.ts'
import { reasoningEffort, temperature } from '../protocol/fields.ts'

// These check the shape that code relies on. Labels are any text and unknown fields pass, so neither needs a version.
// They must pass all that Pleat can store, or one odd value would keep a whole backup from being restored.

const text = z.string()
const id = text.check(z.minLength(1), z.maxLength(300))
const count = z.int().check(z.nonnegative())
const amount = z.number()
const flag = z.optional(z.boolean())
const date = text.check(
  z.regex(/^[+-]?\d+-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d\d:\d\d)$/),
  z.refine((value) => !Number.isNaN(Date.parse(value))),
)
const opaque = z.optional(z.record(text, z.record(text, z.unknown())))
const failure = z.optional(z.object({ code: text, message: text }))
const range = z.object({ from: count, to: count })
const ranges = z.array(range)
const origin = { itemId: id, conversationId: z.optional(id) }
const passages = z.array(
  z.looseObject({ ...origin, seq: count, from: count, to: count, title: z.optional(text) }),
)

/** A text too long for one JSON string comes as a list of pieces. */
const longText = z.union([
  text,
  z.pipe(
    z.array(text),
    z.transform((pieces) => pieces.join('')),
  ),
])
const file = { id, name: text, bytes: count }
const attachment = z.discriminatedUnion('kind', [
  z.object({ ...file, kind: z.literal('text'), mediaType: text, text: longText }),
  z.object({ ...file, kind: z.literal('image'), mediaType: text, width: count, height: count }),
])

const row = {
  id,
  seq: count,
  text,
  // A host's counter may give fractions.
  tokens: amount.check(z.nonnegative(), z.maximum(Number.MAX_SAFE_INTEGER)),
  createdAt: z.optional(date),
  externalId: z.optional(text),
  imported: z.optional(z.record(text, z.unknown())),
}

export const itemSchema = z.discriminatedUnion('role', [
  z.looseObject({ ...row, role: z.enum(['system', 'erased']) }),
  z.looseObject({
    ...row,
    role: z.literal('user'),
    attachments: z.optional(z.array(attachment)),
    today: z.optional(z.iso.date()),
  }),
  z.looseObject({
    ...row,
    role: z.literal('tool'),
    callId: text,
    toolName: text,
    isError: flag,
    sources: z.optional(z.array(z.object(origin))),
  }),
  z.looseObject({
    ...row,
    role: z.literal('assistant'),
    status: z.optional(z.enum(['stopped', 'cut-off', 'failed'])),
    failure,
    toolCalls: z.optional(z.array(z.object({ id: text, name: text, arguments: text, providerData: opaque }))),
    reasoning: z.optional(z.array(z.object({ text, providerData: opaque }))),
    providerData: opaque,
    parts: z.optional(
      z.array(
        z.union([
          z.object({ type: z.enum(['reasoning', 'call']), index: count }),
          z.object({ type: z.literal('text'), length: count, providerData: opaque }),
        ]),
      ),
    ),
    origin: z.optional(z.looseObject({ modelKey: text, prefix: text, reasoningTokens: amount })),
    model: z.optional(text),
    usage: z.optional(z.record(text, amount)),
    recalled: z.optional(passages),
  }),
  z.looseObject({
    ...row,
    role: z.literal('compaction'),
    compaction: z.looseObject({
      status: z.enum(['completed', 'failed', 'cancelled']),
      trigger: text,
      tokensBefore: amount,
      tokensAfter: z.optional(amount),
      cutId: z.optional(id),
      request: z.optional(z.object({ focus: z.optional(text), upToSeq: z.optional(count) })),
      newPinIds: z.optional(z.array(id)),
      failure,
    }),
  }),
])

const pins = z.array(
  z.looseObject({
    id,
    itemId: id,
    seq: count,
    source: text,
    speaker: text.check(z.regex(/^[a-z]+$/)),
    text,
    createdAt: z.optional(date),
    later: z.optional(
      z.array(
        z.looseObject({
          itemId: id,
          seq: count,
          text,
          createdAt: z.optional(date),
          bearing: z.optional(amount),
        }),
      ),
    ),
    work: z.optional(range),
  }),
)

export const checkpointSchema = z.looseObject({
  id,
  previousId: z.optional(id),
  sources: ranges,
  folded: ranges,
  foldedTokens: amount,
  summary: text,
  messageCount: count,
  userRecords: z.array(text),
  instructions: pins,
  works: z.optional(z.array(text)),
  provenance: z.looseObject({
    author: z.enum(['model', 'quick', 'user']),
    model: z.optional(text),
    focus: z.optional(text),
    bound: z.looseObject({ outcome: text, before: amount, after: amount, budget: amount }),
  }),
  firstQuickId: z.optional(id),
  firstOutageId: z.optional(id),
  createdAt: date,
})

export const worksSchema = z.array(
  z.looseObject({
    id: text,
    kind: text,
    title: text,
    versions: z
      .array(z.looseObject({ itemId: id, seq: count, from: count, to: count, createdAt: z.optional(date) }))
      .check(z.minLength(1)),
    nouns: z.array(text),
    signs: z.array(text),
  }),
)

export const cutSchema = z.looseObject({
  id,
  headId: z.optional(id),
  foldedEnd: count,
  cards: z.array(
    z.looseObject({
      itemId: id,
      seq: count,
      text,
      tokens: amount,
      saved: amount,
      parts: z.optional(
        z.array(
          z.object({ attachment: z.optional(count), length: count, kept: ranges, span: z.optional(range) }),
        ),
      ),
    }),
  ),
  pins,
  undoToId: z.optional(id),
  held: flag,
  modelKey: text,
  metrics: z.looseObject({
    trigger: text,
    outcome: text,
    inputTokens: amount,
    tokensAfter: amount,
    thresholds: z.looseObject({ prepare: amount, cut: amount }),
  }),
})

export const conversationSchema = z.object({
  id,
  title: text,
  titleItemId: z.optional(id),
  createdAt: date,
  updatedAt: date,
  changedAt: z.optional(date),
  archived: z.boolean(),
  side: z.optional(z.object({ parentId: id, inherited: count })),
  model: z.optional(z.looseObject({ providerId: text, modelId: text })),
  systemPrompt: text.check(z.maxLength(LIMITS.messageLength)),
  autoCompact: z.boolean(),
  window: z.optional(z.int().check(z.positive())),
  temperature: z.optional(temperature),
  reasoningEffort: z.optional(reasoningEffort),
  draft: text,
  draftFiles: z.optional(z.array(attachment)),
  edits: z.optional(z.array(z.object({ kind: z.enum(['message', 'summary']), id, text }))),
  sourceKey: z.optional(text),
  heldLocally: flag,
  shownBranch: count,
  /** How it stands to the rest of its folder. Only a backup has this. */
  ties: z.optional(
    z.object({
      projectId: z.optional(id),
      hidden: flag,
      continuedFrom: z.optional(
        z.object({
          conversationId: id,
          end: count,
          lastItemId: z.optional(id),
          summaryId: z.optional(id),
          summary: z.optional(checkpointSchema),
        }),
      ),
    }),
  ),
})

/** The long lists are checked one entry at a time. */
const unchecked = z.custom<unknown[]>(Array.isArray)

export const branchSchema = z.object({
  conversationId: id,
  parent: z.nullable(count),
  fork: count,
  borrowed: flag,
  pinMarks: pins,
  preparedId: z.optional(id),
  recall: z.optional(z.looseObject({ userItemId: id, passages })),
  checkpoints: unchecked,
  cuts: unchecked,
  items: unchecked,
})

const contents = z.array(z.object({ id, base64: text }))

export const outlineSchema = z.object({
  conversations: z.array(conversationSchema).check(z.minLength(1)),
  branches: unchecked,
  images: contents,
  /** The files that text attachments were read from. */
  originals: z.optional(contents),
})
