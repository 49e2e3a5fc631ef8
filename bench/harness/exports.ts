import { closeSync, openSync, writeFileSync, writeSync } from 'node:fs'
import { join } from 'node:path'
import type { Corpus } from './corpus.ts'

const START = 1_750_000_000

/** A conversation as ChatGPT exports it. `parents` gives the position of each message's parent. */
export function chatGptConversation(
  id: string,
  texts: readonly string[],
  parents: readonly number[],
): object {
  const depths: number[] = []
  const nodes = texts.map((text, index) => {
    const depth = (depths[index] = (depths[parents[index]!] ?? -1) + 1)
    const message = {
      id: `${id}-${index}`,
      author: { role: depth % 2 ? 'assistant' : 'user', name: null, metadata: {} },
      create_time: START + index,
      content: { content_type: 'text', parts: [text] },
      status: 'finished_successfully',
      metadata: {
        finish_details: { type: 'stop', stop_tokens: [200_002] },
        citations: [],
        model_slug: 'model',
      },
      recipient: 'all',
    }
    return [message.id, { id: message.id, message, parent: `${id}-${parents[index]}` }]
  })
  return { id, title: `Conversation ${id}`, create_time: START, mapping: Object.fromEntries(nodes) }
}

/** Writes a ChatGPT export of about this size, with conversations of 4 to 60 messages of mixed lengths. */
function writeExport(file: string, megabytes: number, corpus: Corpus): void {
  const descriptor = openSync(file, 'w')
  for (let bytes = 0, count = 0; bytes < megabytes * 1e6; count++) {
    const texts = Array.from({ length: 4 + ((count * 14) % 58) }, (_, index) =>
      corpus.take(index % 2 ? 2000 : 300),
    )
    const conversation = chatGptConversation(
      `c${count}`,
      texts,
      texts.map((_, index) => index - 1),
    )
    bytes += writeSync(descriptor, (count ? ',' : '[') + JSON.stringify(conversation))
  }
  writeSync(descriptor, ']')
  closeSync(descriptor)
}

/** The files that the import measures read. At a scale of 1: an export of 200 MB, and 100,000 messages in one list. */
export function writeImportFiles(folder: string, scale: number, corpus: Corpus): void {
  writeExport(join(folder, 'export.json'), 200 * scale, corpus)
  writeFileSync(join(folder, 'long.json'), JSON.stringify(corpus.history(100_000 * scale)))
}
