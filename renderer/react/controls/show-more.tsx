import { type ReactNode, useState } from 'react'
import { formatNumber } from '../wording.ts'
import { Button } from './button.tsx'

/** Each press shows at least this many more. */
const STEP = 100

/** The `first` entries of a list and, while there are others, the button that shows more. */
export function useShowMore<Entry>(all: Entry[], first: number): [shown: Entry[], button: ReactNode] {
  const [count, setCount] = useState(first)
  const button = all.length > count && (
    <Button kind="link" data-expands onClick={() => setCount(count + Math.max(count, STEP))}>
      Show more ({formatNumber(all.length - count)} left)
    </Button>
  )
  return [all.slice(0, count), button]
}
