import { type ReactNode, useLayoutEffect, useRef } from 'react'
import temml from 'temml'

/** Temml writes the MathML that Chromium draws. It needs no fonts of its own, and screen readers read it. */
export function TypesetFormula({ source, display }: { source: string; display: boolean }): ReactNode {
  const target = useRef<HTMLSpanElement>(null)
  useLayoutEffect(() => {
    if (!target.current) return
    try {
      temml.render(source, target.current, {
        displayMode: display,
        annotate: true,
        throwOnError: true,
        maxSize: [20, 200],
      })
    } catch {
      target.current.textContent = source
    }
  }, [source, display])
  return <span ref={target} className={display ? 'pleat-formula' : undefined} />
}
