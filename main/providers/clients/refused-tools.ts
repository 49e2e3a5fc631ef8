import type { CallOptions } from '../../../src/ai-sdk/model.ts'

type Tool = NonNullable<CallOptions['tools']>[number]

const TOO_MANY = /too (?:long|many)|maximum|at most|limit|exceed|more than/i
/** Google's path holds both, and there the first is the tool's. */
const POSITIONS = [/\bfunction_?declarations\[(\d+)/gi, /\btools[.[ ](\d+)/gi]
const NAMES_SHOWN = 5

/** A tool whose schema is mended gets another try. */
const identityOf = (tool: Tool): string => JSON.stringify(tool)

/** The tools that one model's server does not take: single ones for their schemas, and all past a number. */
export class RefusedTools {
  readonly #invalid = new Set<string>()
  #most = Infinity

  /** Pleat's own tools come first in a request, so they are the last to go. */
  accepted(tools: Tool[]): Tool[] {
    const valid =
      this.#invalid.size > 0 ? tools.filter((tool) => !this.#invalid.has(identityOf(tool))) : tools
    return valid.slice(0, this.#most)
  }

  /** Takes note of a refusal of the tools that were `sent`, and says whether it was one. */
  learn(words: string, sent: Tool[]): boolean {
    const positions =
      POSITIONS.map((form) => Array.from(words.matchAll(form), ([, at]) => Number(at))).find(
        (found) => found.length > 0,
      ) ?? []
    const named = /schema|parameters/i.test(words)
      ? sent.find(({ name }) =>
          [`'${name}'`, `"${name}"`, `\`${name}\``].some((quoted) => words.includes(quoted)),
        )
      : undefined
    const isAboutNumber = /\btools\b|function declarations/i.test(words) && TOO_MANY.test(words)
    const most = [...words.matchAll(/(?<![.[\w])\d+\b/g)].map(Number).find((n) => n >= 8 && n < sent.length)
    if (isAboutNumber && most && !named && !positions.some(Boolean)) {
      this.#most = most
      return true
    }
    const invalid = named ? [named] : sent.filter((_, at) => positions.includes(at))
    for (const tool of invalid) this.#invalid.add(identityOf(tool))
    return invalid.length > 0
  }

  /** What to tell the user about `tools`, if some are left out. */
  notice(tools: Tool[]): string | undefined {
    const accepted = new Set(this.accepted(tools))
    const names = tools.filter((tool) => !accepted.has(tool)).map(({ name }) => name)
    if (names.length === 0) return undefined
    const more = names.length > NAMES_SHOWN ? ` and ${names.length - NAMES_SHOWN} more` : ''
    const cause =
      accepted.size === this.#most ? `takes at most ${this.#most} tools` : 'refused the definition of a tool'
    return `The provider ${cause}, so the model answers without ${names.slice(0, NAMES_SHOWN).join(', ')}${more}.`
  }
}
