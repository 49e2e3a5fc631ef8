import { createStore } from 'zustand/vanilla'
import { type Place, RowHeights } from './row-heights.ts'

/** Pixels from the end that still count as being there. */
const NEAR_END = 24
/** Pixels of rows kept mounted on each side of the view. */
const OVERSCAN = 500

/**
 * Decides which rows of a long list are mounted, and keeps its scroller still as they change size: at the end while
 * it follows, and otherwise on a row in view. The rows lie in normal flow, so a growing one costs no second render.
 *
 * Rows are the children of the scroller's only child that have a `data-index`. Spacers stand in for the rest.
 */
export class Viewport {
  /** The rows from `from` up to, but without, `to` are to be mounted. */
  readonly state = createStore(() => ({ from: 0, to: 0, following: true, atEnd: true }))
  readonly #measured = new Map<number, number>()
  #heights = this.heightsOf(0)
  #scroller: HTMLElement | undefined
  /** The row that stays put, with its offset when the scroll position was last right for it. */
  #anchor: Place = { index: 0, offset: 0 }
  #seen = { top: 0, height: 0, scrollHeight: 0 }

  get scroller(): HTMLElement | undefined {
    return this.#scroller
  }

  heightsOf(count: number): RowHeights {
    return new RowHeights(count, this.#measured)
  }

  /** Call after a render that changed the number of rows. */
  setCount(count: number): void {
    this.#heights = this.heightsOf(count)
    if (this.#anchor.index >= count) this.#anchorOn(count - 1)
    this.#update()
  }

  attach = (scroller: HTMLElement | null): (() => void) | undefined => {
    if (!scroller) return undefined
    this.#scroller = scroller
    const listening = new AbortController()
    const options = { passive: true, signal: listening.signal }
    scroller.addEventListener('scroll', this.#onScroll, options)
    scroller.addEventListener('wheel', this.#onWheel, options)
    scroller.addEventListener('click', this.#onClick, options)

    // This one is told before the frame starts, so the new text and its scroll event share a frame.
    const mutations = new MutationObserver(this.#update)
    mutations.observe(scroller, { subtree: true, childList: true, characterData: true })
    const sizes = new ResizeObserver(this.#onResize)
    for (const element of [scroller, ...scroller.children]) sizes.observe(element)

    return () => {
      this.#scroller = undefined
      listening.abort()
      mutations.disconnect()
      sizes.disconnect()
    }
  }

  follow(): void {
    this.state.setState({ following: true })
    this.#seen.top = this.#scroller?.scrollTop ?? 0
    this.#update()
  }

  /** Puts a row `margin` pixels below the top or, without one, scrolls as little as shows it. */
  show(index: number, margin?: number): void {
    const scroller = this.#scroller
    if (!scroller) return
    this.#holdStill()
    this.state.setState({ following: false })
    const { offset } = this.#anchorOn(index)
    const lowest = offset + this.#heights.of(index) - scroller.clientHeight
    // A row taller than the view is entered at its nearer end.
    const nearest = Math.min(Math.max(scroller.scrollTop, Math.min(offset, lowest)), Math.max(offset, lowest))
    scroller.scrollTop = margin === undefined ? nearest : offset - margin
    this.#seen.top = scroller.scrollTop
    this.#update()
  }

  /** Call before a row and all after it are replaced. Its top stays where it is or, if out of view, comes to `margin`. */
  keepStart(index: number, margin: number): void {
    const top = this.#heights.sum(0, index) - (this.#scroller?.scrollTop ?? 0)
    this.show(index, top >= 0 && top < this.#seen.height ? top : margin)
  }

  /** The lowest row in view. */
  get lastInView(): number {
    return this.#heights.find(this.#seen.top + this.#seen.height - 1, this.#anchor).index
  }

  #anchorOn(index: number): Place {
    return (this.#anchor = { index, offset: this.#heights.sum(0, index) })
  }

  #stopFollowing(): void {
    if (this.#seen.top > 0) this.state.setState({ following: false })
  }

  #onScroll = (): void => {
    if (this.#scroller?.scrollTop !== this.#seen.top) this.#update()
  }

  #onResize = (): void => {
    const { height, scrollHeight } = this.#seen
    if (this.#scroller?.clientHeight === height && this.#scroller.scrollHeight === scrollHeight) return
    this.#holdStill()
    // Rows that were mounted now would be reported as a loop.
    requestAnimationFrame(this.#update)
  }

  #onWheel = ({ deltaY }: WheelEvent): void => {
    // At once, or the next piece of a reply could undo the move before it is seen.
    if (deltaY < 0) this.#stopFollowing()
  }

  /** What the user opens should stay where it is, not scroll away as it grows. */
  #onClick = ({ target }: MouseEvent): void => {
    if (!(target instanceof Element)) return
    const index = target.closest<HTMLElement>('[data-index]')?.dataset.index
    if (index) this.#anchorOn(Number(index))
    if (target.closest('summary, [data-expands]')) this.#stopFollowing()
  }

  /** Tells the user's scrolling from changes of size, and undoes the latter. */
  #holdStill(): void {
    const scroller = this.#scroller
    if (!scroller?.clientHeight) return
    const { scrollTop: top, clientHeight: height, scrollHeight } = scroller
    for (const row of scroller.firstElementChild?.children ?? []) {
      const index = row.getAttribute('data-index')
      if (index) this.#measured.set(Number(index), row.getBoundingClientRect().height)
    }

    const gap = scrollHeight - top - height
    const moved = top - this.#seen.top
    // The browser moves up by itself when the end comes nearer.
    const pushed = moved < 0 && (gap <= 1 || height !== this.#seen.height)
    const was = this.state.getState().following
    const following = was ? moved >= 0 || pushed : moved > 0 && gap < NEAR_END
    if (following !== was) this.state.setState({ following })

    const { index, offset } = this.#anchor
    const shift = Math.round(this.#heights.sum(0, index) - offset)
    this.#anchor = { index, offset: offset + shift }
    const by = following ? Math.max(gap, 0) : shift - (pushed ? moved : 0)
    // Relative, so that it adds to a scroll that is under way.
    if (by !== 0) scroller.scrollBy({ top: by, behavior: 'instant' })
    this.#seen = { top: scroller.scrollTop, height, scrollHeight }
  }

  #update = (): void => {
    this.#holdStill()
    const { top, height, scrollHeight } = this.#seen
    // The row in view that is nearest to the old anchor: the one least likely to have a guessed height.
    const first = this.#heights.find(top, this.#anchor)
    const last = this.#heights.find(top + height - 1, first)
    if (top === 0 || this.#anchor.index < first.index) this.#anchor = first
    else if (this.#anchor.index > last.index) this.#anchor = last

    const from = this.#heights.find(top - OVERSCAN, first).index
    const to = this.#heights.find(top + height + OVERSCAN, last).index + 1
    const atEnd = scrollHeight - top - height < NEAR_END
    const known = this.state.getState()
    if (from !== known.from || to !== known.to || atEnd !== known.atEnd)
      this.state.setState({ from, to, atEnd })
  }
}
