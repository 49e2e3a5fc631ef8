import { transformed } from '../../../src/ai-sdk/model.ts'
import type { Middleware } from './middleware.ts'

/** OpenAI can send a remark and an answer, or several notes on its reasoning, in one reply. Joined, they need a gap. */
export const blocksAsParagraphs: Middleware = {
  async wrapStream({ doStream }) {
    const lastIds: Partial<Record<'text-delta' | 'reasoning-delta', string>> = {}
    return transformed(await doStream(), {
      transform(part, out) {
        if ((part.type !== 'text-delta' && part.type !== 'reasoning-delta') || !part.delta)
          return out.enqueue(part)
        const continues = (lastIds[part.type] ?? part.id) === part.id
        lastIds[part.type] = part.id
        out.enqueue(continues ? part : { ...part, delta: `\n\n${part.delta}` })
      },
    })
  },
}
