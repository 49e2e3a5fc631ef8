import katex from 'katex'
import { type ReactNode, useLayoutEffect, useRef } from 'react'

/** MathML needs no stylesheet or fonts, and screen readers read it. */
export function TypesetFormula({ source, display }: { source: string; display: boolean }): ReactNode {
  const target = useRef<HTMLSpanElement>(null)
  useLayoutEffect(() => {
    if (!target.current) return
    try {
      katex.render(source, target.current, {
        output: 'mathml',
        displayMode: display,
        strict: false,
        maxSize: 20,
      })
    } catch {
      target.current.textContent = source
    }
  }, [source, display])
  return <span ref={target} className={display ? 'pleat-formula' : undefined} />
}
