import type { CallOptions } from './client.ts'

type Tool = NonNullable<CallOptions['tools']>[number]

const TOO_MANY = /too (?:long|many)|maximum|at most|limit|exceed|more than/i
const POSITION = /\b(?:function_?declarations|tools)[.[ ](\d+)/gi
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
    // Google's path holds two positions, and the later is the tool's.
    const position = [...words.matchAll(POSITION)].at(-1)?.[1]
    const named = /schema|parameters/i.test(words)
      ? sent.find(({ name }) =>
          [`'${name}'`, `"${name}"`, `\`${name}\``].some((quoted) => words.includes(quoted)),
        )
      : undefined
    const isAboutNumber = /\btools\b|function declarations/i.test(words) && TOO_MANY.test(words)
    const most = [...words.matchAll(/(?<![.[\w])\d+\b/g)].map(Number).find((n) => n >= 8 && n < sent.length)
    const invalid = named ?? (position === undefined ? undefined : sent[Number(position)])
    if (isAboutNumber && most && !named && !Number(position)) this.#most = most
    else if (invalid) this.#invalid.add(identityOf(invalid))
    else return false
    return true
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
