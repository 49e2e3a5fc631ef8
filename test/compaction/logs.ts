import * as fc from 'fast-check'
import type { MessageDraft } from '../../src/history/item.ts'

const size = fc.oneof({ weight: 6, arbitrary: fc.nat(120) }, { weight: 1, arbitrary: fc.nat(900) })
const callId = fc.constantFrom('a', 'b', 'c', '', 'not valid!')
const shape = fc.oneof(
  fc.record({ role: fc.constant('user' as const), size }),
  fc.record({ role: fc.constant('user' as const), size }),
  fc.record({ role: fc.constant('assistant' as const), size, calls: fc.array(callId, { maxLength: 3 }) }),
  fc.record({ role: fc.constant('assistant' as const), size, calls: fc.constant([]) }),
  fc.record({ role: fc.constant('tool' as const), size, callId }),
  fc.record({ role: fc.constant('tool' as const), size, callId }),
  fc.record({ role: fc.constant('system' as const), size: fc.nat(20) }),
)

/** Whatever a log might hold: any order of roles, empty texts, calls without results and results without calls. */
export const anyLog = fc.array(shape, { maxLength: 70, size: 'max' }).map((shapes) =>
  shapes.map((item, index): MessageDraft => {
    const text = item.size < 6 ? ' '.repeat(item.size % 2) : `[m${index}]`.padEnd(item.size * 4, ' word')
    if (item.role === 'tool') return { role: 'tool', text, callId: item.callId, toolName: 'look' }
    if (item.role !== 'assistant') return { role: item.role, text }
    const toolCalls = item.calls.map((id) => ({ id, name: 'look', arguments: index % 3 ? '{}' : '{"broken' }))
    return { role: 'assistant', text, toolCalls }
  }),
)
