import { common, createLowlight } from 'lowlight'
import type { ReactNode } from 'react'

const lowlight = createLowlight(common)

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
  return lowlight.registered(language) ? render(lowlight.highlight(language, code).children) : code
}
