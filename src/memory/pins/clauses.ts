import type { Pin } from '../../history/pin.ts'

const BETWEEN_RULES = /(?:[,;] (?:and |but )?| and )(?=(?:please )?(?:always|never|don['’]t|do not) \S+ \S)/gi

const known = new WeakMap<Pin, Pin[]>()

/** "Always cite sources, and never guess dates" is one pin, but two rules. */
function clausesOf(pin: Pin): Pin[] {
  let clauses = known.get(pin)
  if (clauses) return clauses
  const offset = Number(pin.id.slice(pin.id.lastIndexOf(':') + 1))
  const joints = [...pin.text.matchAll(BETWEEN_RULES)].filter(({ index }) =>
    /\b(?:always|never|not|don.t)\b/i.test(pin.text.slice(0, index)),
  )
  const starts = [0, ...joints.map((joint) => joint.index + joint[0].length)]
  clauses = starts.map((from, at) => ({
    ...pin,
    id: `${pin.itemId}:${offset + from}`,
    text: pin.text.slice(from, joints[at]?.index),
  }))
  known.set(pin, clauses)
  return clauses
}

/** Removes the rules that `choose` picks among those given before `seq`. The rest of a pin that held several stays. */
export function withoutRules(pins: Pin[], seq: number, choose: (rules: Pin[]) => Pin[]): Pin[] {
  const gone = choose(pins.filter((pin) => pin.seq < seq).flatMap(clausesOf))
  if (gone.length === 0) return pins
  return pins.flatMap((pin) => {
    const left = clausesOf(pin).filter((clause) => !gone.includes(clause))
    return left.length === clausesOf(pin).length ? pin : left
  })
}
