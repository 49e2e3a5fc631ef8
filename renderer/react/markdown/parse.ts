import MarkdownIt, { type Env, type StateCore, type Token } from 'markdown-it'
import cjkFriendly from 'markdown-it-cjk-friendly'
import { keepText } from './keep-text.ts'
import { math } from './math.ts'

/** The parser drops blocks that are nested deeper. */
const MAX_NESTING = 40

/** Gives the items of a task list their boxes. */
function markTasks({ tokens }: StateCore): void {
  for (const [at, item] of tokens.entries()) {
    const text = item.type === 'list_item_open' && tokens[at + 2]
    if (!text || text.type !== 'inline' || !/^\[[ xX]\] /.test(text.content)) continue
    text.content = (text.content[1] === ' ' ? '☐' : '☑') + text.content.slice(3)
    item.meta = { task: true }
  }
}

const markdown = new MarkdownIt({ html: true, linkify: true, maxNesting: MAX_NESTING })
  .use(cjkFriendly)
  .use(math)
  .use(keepText)
markdown.core.ruler.before('inline', 'tasks', markTasks)
markdown.linkify.set({ fuzzyLink: true })
// Which links work is decided when they are rendered.
markdown.validateLink = () => true
markdown.normalizeLinkText = (text) => text

/** A token with what it encloses. A block also has its source. */
export interface MarkdownNode {
  token: Token
  children: MarkdownNode[]
  source: string
}

function toTree(tokens: Token[], sourceOf: (token: Token) => string): MarkdownNode[] {
  const open: MarkdownNode[][] = [[]]
  for (const token of tokens) {
    if (token.nesting < 0) open.pop()
    else {
      const node = {
        token,
        children: token.children ? toTree(token.children, sourceOf) : [],
        source: sourceOf(token),
      }
      open.at(-1)!.push(node)
      if (token.nesting > 0) open.push(node.children)
    }
    if (open.length >= MAX_NESTING) throw new RangeError('The text is nested too deeply.')
  }
  return open[0]!
}

function parse(text: string, env: Env): { blocks: MarkdownNode[]; starts: number[] } {
  const lineStarts = [0]
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) lineStarts.push(at + 1)
  const blocks = toTree(markdown.parse(text, env), ({ map }) =>
    map ? text.slice(lineStarts[map[0]], lineStarts[map[1]]) : '',
  )
  return { blocks, starts: blocks.map(({ token }) => lineStarts[token.map![0]]!) }
}

/** A block can still merge with the one before it, as "2" does with a list once it reads "2. b". */
const OPEN_BLOCKS = 2

/**
 * Returns a parser for a text that grows. Blocks that can no longer change are parsed once and keep their identity,
 * so that a delta costs as much as the last blocks and not as the whole reply. It throws on nesting without end.
 */
export function createGrowingParser(): (text: string) => MarkdownNode[] {
  let settled: MarkdownNode[] = []
  let settledText = ''

  return function grow(text) {
    if (!text.startsWith(settledText)) [settled, settledText] = [[], '']
    const rest = text.slice(settledText.length)
    const env: Env = {}
    const { blocks, starts } = parse(rest, env)
    // A link definition reaches back into earlier blocks.
    if (env.references) {
      if (!settledText) return blocks
      ;[settled, settledText] = [[], '']
      return grow(text)
    }

    const all = [...settled, ...blocks]
    // Only after a blank line does a block read the same without what came before it.
    const firstOpen = starts.findLastIndex(
      (start, index) => index <= blocks.length - OPEN_BLOCKS && rest.endsWith('\n\n', start),
    )
    if (firstOpen > 0) {
      settled = all.slice(0, settled.length + firstOpen)
      settledText = text.slice(0, settledText.length + starts[firstOpen]!)
    }
    return all
  }
}
