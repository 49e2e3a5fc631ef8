import { type ReactNode, use, useState } from 'react'
import { countOf } from '../wording.ts'
import { Button } from './button.tsx'
import { endOfSought, SoughtContext } from './sought.ts'

const FIRST_SHOWN = 3000
const STEP = 50_000

/** Plain text, shown a part at a time when there is more than a page can lay out at once. */
export function LongText({
  text,
  code = false,
  render = (length) => text.slice(0, length),
}: {
  text: string
  code?: boolean
  /** Renders that many characters of the text. */
  render?: (length: number) => ReactNode
}): ReactNode {
  const [shown, setShown] = useState(FIRST_SHOWN)
  const soughtEnd = endOfSought(text, use(SoughtContext))
  if (soughtEnd > shown) setShown(soughtEnd + FIRST_SHOWN)
  return (
    <>
      <div className="pleat-plain" data-code={code || undefined} dir="auto">
        {render(shown)}
      </div>
      {text.length > shown && (
        <Button kind="link" data-expands onClick={() => setShown(shown + STEP)}>
          Show more ({countOf(text.length - shown, 'character')} left)
        </Button>
      )}
    </>
  )
}
