import type { Message } from '../history/item.ts'
import { paragraphs } from '../messages/fields.ts'

/** A code block that its text cannot close. */
export function fenced(text: string, language = ''): string {
  const longest = (text.match(/`{3,}/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2)
  const fence = '`'.repeat(longest + 1)
  return `${fence}${language}\n${text}\n${fence}`
}

/** A name or title as one line with no markup. */
function inline(text: string): string {
  return text.replace(/\s+/g, ' ').replace(/[\\`*_[\]<>#&]/g, '\\$&')
}

export function markdownTitle(title: string): string {
  return `# ${inline(title) || 'Conversation'}\n`
}

export function markdownMessage(message: Message): string {
  const speaker =
    message.role === 'tool'
      ? `Result of ${inline(message.toolName)}`
      : message.role[0]!.toUpperCase() + message.role.slice(1)
  const time = message.createdAt ? ` · ${toMinute(message.createdAt)}` : ''
  return `\n${paragraphs([`## ${speaker}${time}`, ...sectionsOf(message)])}\n`
}

function toMinute(iso: string): string {
  return `${iso.slice(0, 10)} ${iso.slice(11, 16)} ${iso.endsWith('Z') ? 'UTC' : iso.slice(-6)}`
}

function sectionsOf(message: Message): string[] {
  switch (message.role) {
    case 'system':
      return [closed(message.text)]
    case 'tool':
      return [fenced(message.text)]
    case 'user':
      return [
        closed(message.text),
        ...(message.attachments ?? []).flatMap((file) => [
          `**Attachment: ${inline(file.name)}**`,
          file.kind === 'text' ? fenced(file.text) : '',
        ]),
      ]
    case 'assistant':
      return [
        ...(message.reasoning ?? []).map(({ text }) => text && `> ${text.replaceAll('\n', '\n> ')}`),
        closed(message.text),
        ...(message.toolCalls ?? []).flatMap((call) => [
          `**Called ${inline(call.name)}**`,
          fenced(call.arguments, 'json'),
        ]),
      ]
  }
}

/** A reply that was stopped inside a code block would swallow every message after it. */
function closed(text: string): string {
  let open = ''
  for (const [, fence = '', rest] of text.matchAll(/^ {0,3}(`{3,}|~{3,})([^`\n]*)$/gm)) {
    if (!open) open = fence
    else if (fence.startsWith(open) && !rest?.trim()) open = ''
  }
  return open ? `${text}\n${open}` : text
}
