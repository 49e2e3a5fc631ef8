import type { Meter } from 'pleat-chat'
import { figure, print } from './terminal.ts'

const WIDTH = 40

/** One line for each size, as bars on one scale. What passes `limit` is shaded apart. */
export function printSizeBars(sizes: Record<string, number>, limit: number): void {
  const scale = Math.max(limit, ...Object.values(sizes))
  const cells = (tokens: number): number => Math.ceil((tokens / scale) * WIDTH)
  for (const [label, tokens] of Object.entries(sizes)) {
    const within = cells(Math.min(tokens, limit))
    print(label.padEnd(8))
    print('█'.repeat(within), 'cyan')
    print('▒'.repeat(cells(tokens) - within), 'red')
    print('·'.repeat(WIDTH - cells(tokens)), 'dim')
    const share = `${figure(Math.round((tokens / limit) * 100))}% of ${figure(limit)}`
    print(` ${figure(tokens).padStart(figure(scale).length)} tokens, ${share}\n`)
  }
}

export function sizeByPart(parts: Meter['parts']): string {
  return Object.entries(parts)
    .filter(([, tokens]) => tokens > 0)
    .map(([part, tokens]) => `${part} ${figure(tokens)}`)
    .join(', ')
}
