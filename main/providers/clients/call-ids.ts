import { hash } from 'node:crypto'
import type { Prompt } from '../../../src/ai-sdk/model.ts'
import type { Preset } from '../presets.ts'

const MISTRAL_FAMILY = /(?:mi[sx]|minis|magis|devs|codes|pix)tral/i

/** Gives the id to send for the call at `index` in the request. */
type Renamer = (id: string, toolName: string, index: number) => string

/** Nine letters and digits. A hash gives the same ones in every request. */
const forMistral: Renamer = (id) =>
  /^[a-z\d]{9}$/i.test(id) ? id : hash('sha256', id, 'base64').replace(/[+/]/g, '').slice(0, 9)

/** Kimi names its tool only in the id, and copies the form of the ids before it. */
const forKimi: Renamer = (_, toolName, index) => `functions.${toolName}:${index}`

/** Some models need every call id in a form of their own, whoever made the call. */
export function withCallIdsFor(preset: Preset, modelId: string, prompt: Prompt): Prompt {
  if (preset.id === 'mistral' || MISTRAL_FAMILY.test(modelId)) return renamed(prompt, forMistral)
  return /kimi/i.test(modelId) ? renamed(prompt, forKimi) : prompt
}

function renamed(prompt: Prompt, rename: Renamer): Prompt {
  const ids = new Map<string, string>()
  function rewrite<Part extends { type: string }>(part: Part): Part {
    if (!('toolCallId' in part && 'toolName' in part)) return part
    const id = String(part.toolCallId)
    if (!ids.has(id)) ids.set(id, rename(id, String(part.toolName), ids.size))
    return { ...part, toolCallId: ids.get(id) }
  }
  return prompt.map((message) => {
    if (message.role === 'assistant') return { ...message, content: message.content.map(rewrite) }
    return message.role === 'tool' ? { ...message, content: message.content.map(rewrite) } : message
  })
}
