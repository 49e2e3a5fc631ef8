import { useEffect, useEffectEvent } from 'react'
import type { Sought } from '../controls/sought.ts'
import type { Viewport } from './viewport.ts'

/** For this long the sought place is followed, while its row loads, opens and is laid out. */
const SETTLE_MS = 1500
const NOT_MESSAGE_TEXT = 'annotation, button, summary, .pleat-code-bar'

/** The matches in an element's text, also those that span its children, as in highlighted code. */
function matchesIn(element: Element, pattern: RegExp): Range[] {
  const nodes: { node: Node; start: number }[] = []
  let text = ''
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT)
  for (let node = walker.nextNode(); node; node = walker.nextNode()) {
    if (node.parentElement?.closest(NOT_MESSAGE_TEXT)) continue
    nodes.push({ node, start: text.length })
    text += node.textContent
  }
  let at = 0
  function placeOf(offset: number): [Node, number] {
    while ((nodes[at + 1]?.start ?? Infinity) <= offset) at++
    return [nodes[at]!.node, offset - nodes[at]!.start]
  }
  return Array.from(text.matchAll(pattern), ({ 0: match, index }) => {
    const range = new Range()
    range.setStart(...placeOf(index))
    range.setEnd(...placeOf(index + match.length))
    return range
  })
}

/** Scrolls a match into view, if it is not. `showRow` puts the match's row that many pixels below the top. */
function bringIntoView(match: Range, scroller: HTMLElement, showRow: (margin: number) => void): void {
  const place = match.getBoundingClientRect()
  const view = scroller.getBoundingClientRect()
  const parent = match.startContainer.parentElement
  const pane = parent?.closest('pre, .pleat-table')
  if (pane) pane.scrollLeft += place.left - pane.getBoundingClientRect().left - pane.clientWidth / 2
  if (place.top >= view.top && place.bottom <= view.bottom) return
  showRow(view.height / 3 - (place.top - parent!.closest('[data-seq]')!.getBoundingClientRect().top))
}

/** Marks what is sought in the rows on the page, without changing their elements, and scrolls to the one place. */
export function useMarks(
  viewport: Viewport,
  sought: Sought | undefined,
  showRow: (seq: number, margin: number) => void,
): void {
  const show = useEffectEvent(showRow)
  useEffect(() => {
    const { scroller } = viewport
    if (!scroller || !sought) return undefined
    const [all, current] = [new Highlight(), new Highlight()]
    current.priority = 1
    CSS.highlights.set('pleat-match', all).set('pleat-current-match', current)
    let followUntil: number | undefined
    let frame = 0

    const mark = (): void => {
      all.clear()
      current.clear()
      for (const body of scroller.querySelectorAll('.pleat-body')) {
        const matches = matchesIn(body, sought.pattern)
        for (const match of matches) all.add(match)
        // The source can have more matches than the page, as in a link's address.
        const match = body.closest(`[data-seq='${sought.seq}']`) && (matches[sought.nth] ?? matches.at(-1))
        if (!match) continue
        followUntil ??= performance.now() + SETTLE_MS
        current.add(match)
        if (performance.now() < followUntil)
          bringIntoView(match, scroller, (margin) => show(sought.seq, margin))
      }
    }
    const observer = new MutationObserver(() => {
      cancelAnimationFrame(frame)
      frame = requestAnimationFrame(mark)
    })
    observer.observe(scroller, { subtree: true, childList: true, characterData: true })
    const letGo = (): void => void (followUntil = 0)
    scroller.addEventListener('wheel', letGo, { passive: true })
    mark()
    return () => {
      observer.disconnect()
      cancelAnimationFrame(frame)
      scroller.removeEventListener('wheel', letGo)
      all.clear()
      current.clear()
    }
  }, [viewport, sought])
}
