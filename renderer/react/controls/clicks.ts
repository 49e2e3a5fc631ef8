import { type MouseEvent, useEffect, useState } from 'react'

/** About as long as the two halves of a double click can lie apart. */
const STEADY_MS = 500

/** For a button that another replaces once it is pressed: the second half of a double click would land on that one. */
export function singleClick(act: () => void): (event: MouseEvent) => void {
  return ({ detail }) => {
    if (detail <= 1) act()
  }
}

/** Whether `layout` has stayed the same for long enough that a click was aimed at it. */
export function useSteady(layout: string): boolean {
  const [steady, setSteady] = useState<string>()
  if (steady !== undefined && steady !== layout) setSteady(undefined)
  useEffect(() => {
    const timer = setTimeout(setSteady, STEADY_MS, layout)
    return () => clearTimeout(timer)
  }, [layout])
  return steady === layout
}
