const NAMES = [
  'think',
  'thinking',
  'thought',
  'thoughts',
  'reasoning',
  'analysis',
  'scratchpad',
  'seed:think',
]

/** The marks between which models write their reasoning, when a server leaves it in the text. */
export const REASONING_MARKS: readonly { open: string; close: string }[] = [
  ...NAMES.map((name) => ({ open: `<${name}>`, close: `</${name}>` })),
  { open: '[THINK]', close: '[/THINK]' },
  { open: '◁think▷', close: '◁/think▷' },
  { open: '<|begin_of_thought|>', close: '<|end_of_thought|>' },
  { open: '<|START_THINKING|>', close: '<|END_THINKING|>' },
  { open: '<|channel>thought', close: '<channel|>' },
  { open: '<|channel|>analysis<|message|>', close: '<|channel|>final<|message|>' },
]

/** Separates a whole reply from the reasoning before it. Some chat templates write the opening mark themselves. */
export function splitReasoning(reply: string): { reasoning: string; answer: string } {
  const text = reply.trimStart()
  for (const { open, close } of REASONING_MARKS) {
    const opened = text.startsWith(open)
    const end = opened ? text.indexOf(close) : loneClose(text, open, close)
    if (end >= 0) {
      const reasoning = text.slice(opened ? open.length : 0, end).trim()
      return { reasoning, answer: text.slice(end + close.length).trimStart() }
    }
    if (opened) return { reasoning: text.slice(open.length).trim(), answer: '' }
  }
  return { reasoning: '', answer: reply }
}

/** A text that only mentions the mark has it in quotes or code, between spaces, or after its opening mark. */
function loneClose(text: string, open: string, close: string): number {
  const at = text.indexOf(close)
  if (at < 0) return -1
  const before = text.slice(0, at)
  const isMentioned =
    before.includes(open) ||
    before.split('```').length % 2 === 0 ||
    /[`'"“‘(]$/.test(before) ||
    (before.endsWith(' ') && !/^ *(?:[\r\n]|$)/.test(text.slice(at + close.length)))
  return isMentioned ? -1 : at
}
