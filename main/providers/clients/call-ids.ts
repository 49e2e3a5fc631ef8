import { createHash } from 'node:crypto'
import type { Preset } from '../presets.ts'
import type { Middleware, Prompt } from './client.ts'

const MISTRAL_FAMILY = /(?:mi[sx]|minis|magis|devs|codes|pix)tral/i

function acceptedIds(preset: Preset, modelId: string): RegExp {
  if (preset.id === 'mistral' || MISTRAL_FAMILY.test(modelId)) return /^[a-z\d]{9}$/i
  // Some compatible models need their own ids back, dots and colons included.
  return preset.wire === 'compatible' && !/claude/i.test(modelId) ? /^.{1,40}$/ : /^[\w-]{1,64}$/
}

/** Nine letters and digits suit everyone, and a hash gives the same ones in every request. */
function replacementFor(id: string): string {
  return createHash('sha256').update(id).digest('base64').replace(/[+/]/g, '').slice(0, 9)
}

/** Rewrites call ids and tool names that another provider made, or an import brought, and this one would refuse. */
export function acceptableCalls(preset: Preset, modelId: string): Middleware {
  const accepted = acceptedIds(preset, modelId)
  function rewrite<Part extends { type: string }>(part: Part): Part {
    if (!('toolCallId' in part && 'toolName' in part)) return part
    const id = String(part.toolCallId)
    const toolName = String(part.toolName)
      .replace(/[^\w-]/g, '_')
      .slice(0, 64)
    return { ...part, toolName, toolCallId: accepted.test(id) ? id : replacementFor(id) }
  }
  function rewriteAll(message: Prompt[number]): Prompt[number] {
    if (message.role === 'assistant') return { ...message, content: message.content.map(rewrite) }
    return message.role === 'tool' ? { ...message, content: message.content.map(rewrite) } : message
  }
  return { transformParams: async ({ params }) => ({ ...params, prompt: params.prompt.map(rewriteAll) }) }
}
