import { type ReactNode, use } from 'react'
import { loadGrammar, lowlight } from './grammars.ts'

type Nodes = ReturnType<typeof lowlight.highlight>['children']

function render(nodes: Nodes): ReactNode {
  return nodes.map((node, index) => {
    if (node.type !== 'element') return node.type === 'text' ? node.value : null
    return (
      <span key={index} className={String(node.properties.className).replaceAll(',', ' ')}>
        {render(node.children)}
      </span>
    )
  })
}

export function HighlightedCode({ code, language }: { code: string; language: string }): ReactNode {
  const loading = loadGrammar(language)
  const grammar = loading && use(loading)
  return grammar ? render(lowlight.highlight(grammar, code).children) : code
}
