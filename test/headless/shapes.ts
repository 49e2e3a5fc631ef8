import { createCompactor, type FormatName } from 'pleat-chat'
import { quickCount, sized } from '../service/chat.ts'

export const PNG =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=='
const text = (words: string) => ({ type: 'text', text: words })
const base64 = (words: string) => Buffer.from(words).toString('base64')
const plain = (role: string) => (content: string) => ({ role, content })

/** The same few messages in each shape. A round is a call and its result. */
export const SHAPES = {
  'chat-completions': {
    user: plain('user'),
    reply: plain('assistant'),
    withFiles: (words: string, file: string) => ({
      role: 'user',
      content: [
        text(words),
        { type: 'image_url', image_url: { url: `data:image/png;base64,${PNG}`, detail: 'low' } },
        {
          type: 'file',
          file: { filename: 'notes.txt', file_data: `data:text/plain;base64,${base64(file)}` },
        },
        { type: 'hologram', depth: 3 },
      ],
    }),
    round: (id: string, result: string) => [
      {
        role: 'assistant',
        content: null,
        tool_calls: [{ id, type: 'function', function: { name: 'look', arguments: '{ }' } }],
      },
      { role: 'tool', tool_call_id: id, content: result },
    ],
  },
  anthropic: {
    user: plain('user'),
    reply: (words: string) => ({
      role: 'assistant',
      content: [{ ...text(words), cache_control: { type: 'ephemeral' } }],
    }),
    withFiles: (words: string, file: string) => ({
      role: 'user',
      content: [
        text(words),
        { type: 'image', source: { type: 'base64', media_type: 'image/png', data: PNG } },
        {
          type: 'document',
          title: 'notes.txt',
          source: { type: 'text', media_type: 'text/plain', data: file },
        },
        { type: 'hologram', depth: 3 },
      ],
    }),
    round: (id: string, result: string) => [
      { role: 'assistant', content: [{ type: 'tool_use', id, name: 'look', input: {} }] },
      { role: 'user', content: [{ type: 'tool_result', tool_use_id: id, content: [text(result)] }] },
    ],
  },
  'ai-sdk': {
    user: plain('user'),
    reply: plain('assistant'),
    withFiles: (words: string, file: string) => ({
      role: 'user',
      content: [
        text(words),
        { type: 'image', image: Buffer.from(PNG, 'base64') },
        {
          type: 'file',
          filename: 'notes.txt',
          mediaType: 'text/plain',
          data: new TextEncoder().encode(file),
        },
      ],
    }),
    round: (toolCallId: string, value: string) => [
      { role: 'assistant', content: [{ type: 'tool-call', toolCallId, toolName: 'look', input: {} }] },
      {
        role: 'tool',
        content: [{ type: 'tool-result', toolCallId, toolName: 'look', output: { type: 'text', value } }],
      },
    ],
  },
  'ai-sdk-ui': {
    user: (words: string) => ({ role: 'user', parts: [text(words)] }),
    reply: (words: string) => ({
      role: 'assistant',
      parts: [{ type: 'step-start' }, text(words), { type: 'data-x', data: 1 }],
    }),
    withFiles: (words: string, file: string) => ({
      role: 'user',
      parts: [
        text(words),
        { type: 'file', mediaType: 'image/png', url: `data:image/png;base64,${PNG}` },
        {
          type: 'file',
          filename: 'notes.txt',
          mediaType: 'text/plain',
          url: `data:text/plain;base64,${base64(file)}`,
        },
      ],
    }),
    round: (toolCallId: string, output: string) => [
      {
        role: 'assistant',
        parts: [{ type: 'tool-look', toolCallId, state: 'output-available', input: {}, output }],
      },
    ],
  },
} satisfies Record<FormatName, unknown>

export const FORMAT_NAMES = Object.keys(SHAPES) as FormatName[]

export function chatOf(format: FormatName, turns: number, tokens = 50, first = 0) {
  const { user, reply } = SHAPES[format]
  return Array.from({ length: turns }, (_, at) => [
    user(sized(`[q${first + at}]`, tokens)),
    reply(sized(`[a${first + at}]`, tokens)),
  ]).flat()
}

/** A compactor whose summaries say which questions they stand for. `folds` has the prompt of each call. */
export async function compactorFor(format: FormatName, options = {}) {
  const folds: string[] = []
  const summarizer = async (task) => {
    folds.push(task.prompt)
    const labels = task.source.messages.flatMap((message) => message.text.match(/^\[[qe]\w+\]/) ?? [])
    return `${task.source.previousSummary || '- Asked'} ${labels.join('')}`
  }
  const compactor = await createCompactor({
    format,
    window: 4096,
    countTokens: quickCount,
    summarizer,
    ...options,
  })
  return Object.assign(compactor, { folds })
}

export const viaJson = <Value>(value: Value): Value => JSON.parse(JSON.stringify(value))
/** As a new process would have it: nothing in this one is found under its key. */
export const afterRestart = (state) => ({ ...viaJson(state), key: crypto.randomUUID() })
