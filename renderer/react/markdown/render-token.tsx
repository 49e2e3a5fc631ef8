import type { MarkedToken, Token, Tokens } from 'marked'
import { Fragment, memo, type ReactNode } from 'react'
import { CodeBlock } from './code-block.tsx'
import { Formula } from './lazy-parts.tsx'
import type { MathToken } from './lex.ts'

/** Deeper nesting is shown as its source: a browser cannot lay out thousands of levels. */
const MAX_DEPTH = 24

function decodeEntities(text: string): string {
  return text.replace(
    /&#?\w{1,32};/g,
    (entity) => new DOMParser().parseFromString(`<body>${entity}`, 'text/html').body.textContent,
  )
}

function renderLink(href: string, label: ReactNode): ReactNode {
  if (!/^(?:https?:\/\/|mailto:)/i.test(href)) return label
  return (
    <a href={href} title={href} target="_blank" rel="noopener noreferrer">
      {label}
    </a>
  )
}

function renderAll(tokens: Token[], depth: number): ReactNode {
  return tokens.map((token, index) => <Fragment key={index}>{renderToken(token, false, depth + 1)}</Fragment>)
}

function renderCells(Cell: 'th' | 'td', cells: Tokens.TableCell[], depth: number): ReactNode {
  return cells.map((cell, index) => (
    <Cell key={index} style={{ textAlign: cell.align ?? undefined }}>
      {renderAll(cell.tokens, depth)}
    </Cell>
  ))
}

const ListItem = memo(
  function ListItem({ item, depth }: { item: Tokens.ListItem; depth: number }) {
    return <li data-task={item.task || undefined}>{renderAll(item.tokens, depth)}</li>
  },
  // With a bracket, the same source may have become a link.
  ({ item: a }, { item: b }) => a.raw === b.raw && a.loose === b.loose && !a.raw.includes('['),
)

/** Builds elements from tokens, never from HTML, so that nothing in a reply can run or load. */
export function renderToken(given: Token, open: boolean, depth = 0): ReactNode {
  const token = given as MarkedToken | MathToken
  if (depth > MAX_DEPTH) return token.raw
  switch (token.type) {
    case 'space':
    case 'def':
      return null
    case 'text':
      return token.tokens ? renderAll(token.tokens, depth) : decodeEntities(token.text)
    case 'escape':
      return token.text
    case 'html':
      if (/^<br\s*\/?>$/i.test(token.raw)) return <br />
      return token.block ? <p className="pleat-plain">{token.raw.trimEnd()}</p> : token.raw
    case 'paragraph':
      return <p>{renderAll(token.tokens, depth)}</p>
    case 'heading':
      // One level in the page's outline, whatever levels the model skips.
      return <h2 data-depth={token.depth}>{renderAll(token.tokens, depth)}</h2>
    case 'blockquote':
      return <blockquote>{renderAll(token.tokens, depth)}</blockquote>
    case 'strong':
    case 'em':
    case 'del':
      return <token.type>{renderAll(token.tokens, depth)}</token.type>
    case 'br':
    case 'hr':
      return <token.type />
    case 'codespan':
      return <code>{token.text}</code>
    case 'code':
      return <CodeBlock code={token.text} language={token.lang?.split(/\s/)[0] ?? ''} open={open} />
    case 'math':
      return <Formula source={token.text} display={token.display} />
    case 'link':
      return renderLink(token.href, renderAll(token.tokens, depth))
    case 'image':
      return renderLink(token.href, `[Image${token.text && `: ${token.text}`}]`)
    case 'checkbox':
      return token.checked ? '☑ ' : '☐ '
    case 'list_item':
      return <ListItem item={token} depth={depth} />
    case 'list': {
      const items = renderAll(token.items, depth)
      return token.ordered ? <ol start={Number(token.start)}>{items}</ol> : <ul>{items}</ul>
    }
    case 'table':
      return (
        <div className="pleat-table" tabIndex={0}>
          <table>
            <thead>
              <tr>{renderCells('th', token.header, depth)}</tr>
            </thead>
            <tbody>
              {token.rows.map((row, index) => (
                <tr key={index}>{renderCells('td', row, depth)}</tr>
              ))}
            </tbody>
          </table>
        </div>
      )
  }
}
