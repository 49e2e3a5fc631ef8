import { zipSync } from 'fflate'

/** The start of a PNG, which is all that gives its size. */
export function png(width = 640, height = 480) {
  const bytes = Buffer.from('89504e470d0a1a0a0000000d49484452000000000000000008020000', 'hex')
  bytes.writeUInt32BE(width, 16)
  bytes.writeUInt32BE(height, 20)
  return bytes
}

export function pdf(pages: string[]) {
  const font = '/Resources << /Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >> >>'
  const objects = [
    '<< /Type /Catalog /Pages 2 0 R >>',
    `<< /Type /Pages /Count ${pages.length} /Kids [${pages.map((_, page) => `${3 + page * 2} 0 R`).join(' ')}] >>`,
    ...pages.flatMap((text, page) => {
      const stream = `BT /F 12 Tf 20 100 Td (${text}) Tj ET`
      return [
        `<< /Type /Page /Parent 2 0 R /MediaBox [0 0 600 200] ${font} /Contents ${4 + page * 2} 0 R >>`,
        `<< /Length ${stream.length} >>\nstream\n${stream}\nendstream`,
      ]
    }),
  ]
  const body = objects.map((object, index) => `${index + 1} 0 obj\n${object}\nendobj\n`).join('')
  return Buffer.from(`%PDF-1.4\n${body}trailer\n<< /Root 1 0 R >>\n%%EOF\n`)
}

export function zip(files: Record<string, unknown>) {
  const entries = Object.entries(files).map(([name, content]) => [
    name,
    content instanceof Uint8Array ? content : Buffer.from(JSON.stringify(content)),
  ])
  return Buffer.from(zipSync(Object.fromEntries(entries)))
}

export function chat(turns: number, words = 40) {
  return Array.from({ length: turns * 2 }, (_, index) => ({
    role: index % 2 ? 'assistant' : 'user',
    content: `Message ${index} is about parcel P-${1000 + index}. ${'It travels by train. '.repeat(words / 4)}`,
  }))
}

/** Its id, its parent's, who wrote it, its text or content, and any other fields. */
export type Line = [id: string, parent: string | null, role: string, content: unknown, more?: object]

/** A question, an answer that was regenerated, and a follow-up that was edited. */
export const FORKED: Line[] = [
  ['q', null, 'user', 'Question'],
  ['a1', 'q', 'assistant', 'First answer'],
  ['a2', 'q', 'assistant', 'Second answer'],
  ['f1', 'a2', 'user', 'Follow-up'],
  ['r1', 'f1', 'assistant', 'Reply'],
  ['f2', 'a2', 'user', 'Edited follow-up'],
  ['r2', 'f2', 'assistant', 'Reply to the edit'],
]

export function chatGpt(lines: Line[], fields: object = {}) {
  const nodes = lines.map(([id, parent, role, content, more], index) => ({
    id,
    parent: parent ?? 'root',
    message: {
      id,
      author: { role },
      create_time: 1_750_000_000.5 + index,
      content: typeof content === 'string' ? { content_type: 'text', parts: [content] } : content,
      ...more,
    },
  }))
  const mapping = Object.fromEntries([{ id: 'root', message: null }, ...nodes].map((node) => [node.id, node]))
  return {
    id: 'g',
    title: 'From ChatGPT',
    create_time: 1_750_000_000,
    mapping,
    current_node: lines.at(-1)?.[0],
    ...fields,
  }
}

export function claude(lines: Line[], fields: object = {}) {
  const messages = lines.map(([uuid, parent, role, content, more], index) => ({
    uuid,
    parent_message_uuid: parent ?? '00000000-0000-4000-8000-000000000000',
    sender: role === 'user' ? 'human' : role,
    created_at: `2026-02-03T10:00:${10 + (index % 50)}.123456Z`,
    text: typeof content === 'string' ? content : 'This block is not supported.',
    content: typeof content === 'string' ? [{ type: 'text', text: content }] : content,
    ...more,
  }))
  return { uuid: 'c', name: 'From Claude', chat_messages: messages, ...fields }
}

export function openWebUi(lines: Line[], fields: object = {}) {
  const messages = lines.map(([id, parentId, role, content, more], index) => [
    id,
    { id, parentId, role, content, timestamp: 1_750_000_000 + index, ...more },
  ])
  const history = { messages: Object.fromEntries(messages), currentId: lines.at(-1)?.[0] }
  return {
    id: 'o',
    title: 'From Open WebUI',
    created_at: 1_750_000_000,
    chat: { history, messages: [], ...fields },
  }
}

export function libreChat(lines: Line[], fields: object = {}) {
  const messages = lines.map(([messageId, parent, role, content, more], index) => ({
    messageId,
    parentMessageId: parent ?? '00000000-0000-0000-0000-000000000000',
    isCreatedByUser: role === 'user',
    createdAt: new Date(1_750_000_000_000 + index * 1000).toISOString(),
    ...(typeof content === 'string' ? { text: content } : { text: '', content }),
    ...more,
  }))
  return { conversationId: 'l', title: 'From LibreChat', messages, ...fields }
}

export function claudeCode(lines: Line[]) {
  return lines.map(([uuid, parentUuid, role, content, more], index) => ({
    type: role,
    uuid,
    parentUuid,
    sessionId: 's',
    timestamp: new Date(1_750_000_000_000 + index * 1000).toISOString(),
    message: { role, content },
    ...more,
  }))
}

/** A Word document with this body. */
export function docx(body: string) {
  const namespace = 'http://schemas.openxmlformats.org/wordprocessingml/2006/main'
  return zip({
    'word/document.xml': Buffer.from(
      `<w:document xmlns:w="${namespace}"><w:body>${body}</w:body></w:document>`,
    ),
  })
}
