import { type RefObject, useCallback, useLayoutEffect, useRef, useState } from 'react'

/** Pixels from the end that still count as being there. */
const NEAR_END = 24

interface FollowEnd {
  scroller: RefObject<HTMLDivElement | null>
  following: boolean
  /** Starts or stops following. */
  follow: (on: boolean) => void
  /** Call when the content or the viewport has changed size. */
  keepUp: () => void
}

/** Keeps a scroller at its end as content grows, until the user moves away; after that nothing here moves it. */
export function useFollowEnd(): FollowEnd {
  const scroller = useRef<HTMLDivElement>(null)
  const [following, setFollowing] = useState(true)
  const seen = useRef({ following: true, top: 0, height: 0 })

  const keepUp = useCallback(() => {
    const element = scroller.current
    if (!element || !seen.current.following) return
    element.scrollTop = seen.current.height = element.scrollHeight
    seen.current.top = element.scrollTop
  }, [])

  const follow = useCallback(
    (on: boolean) => {
      seen.current.following = on
      setFollowing(on)
      keepUp()
    },
    [keepUp],
  )

  useLayoutEffect(() => {
    const element = scroller.current
    if (!element) return
    const listening = new AbortController()
    const options = { passive: true, signal: listening.signal }
    const scrolls = (): boolean => element.scrollHeight > element.clientHeight

    function onScroll(this: HTMLElement): void {
      const { scrollTop: top, scrollHeight: height, clientHeight } = this
      const before = seen.current
      const gap = height - top - clientHeight
      // Rows that are measured move the position too, but then the height changes with it.
      const movedUp =
        before.top - top > (height === before.height ? 0 : Math.abs(height - before.height) + clientHeight)
      if (before.following && movedUp && gap > 1) follow(false)
      else if (!before.following && top > before.top && gap < NEAR_END) follow(true)
      Object.assign(before, { top, height })
    }
    function onClick({ target }: MouseEvent): void {
      // What the user opens should stay where it is, not scroll away as it grows.
      if (target instanceof Element && target.closest('summary, [data-expands]') && scrolls()) follow(false)
    }

    element.addEventListener('scroll', onScroll, options)
    element.addEventListener('wheel', (event) => event.deltaY < 0 && scrolls() && follow(false), options)
    element.addEventListener('click', onClick, options)
    keepUp()
    return () => listening.abort()
  }, [follow, keepUp])

  return { scroller, following, follow, keepUp }
}
