import { createElement, Fragment, memo, type ReactNode } from 'react'
import { CodeBlock } from './code-block.tsx'
import { Formula } from './lazy-parts.tsx'
import type { MarkdownNode } from './parse.ts'

function renderLink(address: unknown, label: ReactNode): ReactNode {
  const href = String(address)
  if (!/^(?:https?:\/\/|mailto:)/i.test(href)) return label
  return (
    <a href={href} title={href} target="_blank" rel="noopener noreferrer">
      {label}
    </a>
  )
}

function renderAll(nodes: MarkdownNode[]): ReactNode {
  return nodes.map((node, index) => <Fragment key={index}>{renderNode(node)}</Fragment>)
}

const ListItem = memo(
  function ListItem({ item }: { item: MarkdownNode }) {
    return <li data-task={item.token.meta?.task}>{renderAll(item.children)}</li>
  },
  // With a bracket, the same source may have become a link.
  ({ item: a }, { item: b }) => a.source === b.source && !a.source.includes('['),
)

/** Builds elements from tokens, never from HTML, so that nothing in a reply can run or load. */
export function renderNode(node: MarkdownNode, open = false): ReactNode {
  const { token, children } = node
  switch (token.type) {
    case 'text':
    case 'text_special':
      return token.content
    case 'inline':
      return renderAll(children)
    case 'softbreak':
      return <br />
    case 'html_inline':
      return /^<br\s*\/?>$/i.test(token.content) ? <br /> : token.content
    case 'html_block':
    case 'reference_definition':
      return <p className="pleat-plain">{token.content.trimEnd()}</p>
    case 'heading_open':
      // One level in the page's outline, whatever levels the model skips.
      return <h2 data-depth={token.tag[1]}>{renderAll(children)}</h2>
    case 'code_inline':
      return <code>{token.content}</code>
    case 'code_block':
    case 'fence':
      return (
        <CodeBlock
          code={token.content.replace(/\n$/, '')}
          language={token.info.trim().split(/\s/)[0]!}
          open={open}
        />
      )
    case 'inline_math':
    case 'display_math':
      return <Formula source={token.content} display={token.type === 'display_math'} />
    case 'link_open':
      // "README.md" would pass for an address in Moldova.
      if (token.markup === 'linkify' && !/^www\.|:\/\/|@/i.test(children[0]!.token.content))
        return renderAll(children)
      return renderLink(token.attrGet('href'), renderAll(children))
    case 'image':
      return renderLink(token.attrGet('src'), `[Image${token.content && `: ${token.content}`}]`)
    case 's_open':
      return <del>{renderAll(children)}</del>
    case 'ordered_list_open':
      return <ol start={Number(token.attrGet('start') ?? 1)}>{renderAll(children)}</ol>
    case 'list_item_open':
      return <ListItem item={node} />
    case 'table_open':
      return (
        <div className="pleat-table" tabIndex={0}>
          <table>{renderAll(children)}</table>
        </div>
      )
    case 'th_open':
    case 'td_open':
      return createElement(
        token.tag,
        { style: { textAlign: String(token.attrGet('style')).split(':')[1] } },
        renderAll(children),
      )
    default:
      return createElement(token.tag, null, token.nesting > 0 ? renderAll(children) : undefined)
  }
}
