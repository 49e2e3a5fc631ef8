/** Positions `from` up to but not including `to`. Lists of ranges are sorted and never touch. */
export interface Range {
  from: number
  to: number
}

export function includes(ranges: readonly Range[], seq: number): boolean {
  return ranges.some((range) => range.from <= seq && seq < range.to)
}

export function union(a: readonly Range[], b: readonly Range[]): Range[] {
  const merged: Range[] = []
  for (const { from, to } of [...a, ...b].toSorted((x, y) => x.from - y.from)) {
    if (from >= to) continue
    const last = merged.at(-1)
    if (last && from <= last.to) last.to = Math.max(last.to, to)
    else merged.push({ from, to })
  }
  return merged
}

export function subtract(ranges: readonly Range[], removed: readonly Range[]): Range[] {
  const left: Range[] = []
  for (const range of ranges) {
    let from = range.from
    for (const hole of removed) {
      if (hole.to <= from || hole.from >= range.to) continue
      if (hole.from > from) left.push({ from, to: hole.from })
      from = hole.to
    }
    if (from < range.to) left.push({ from, to: range.to })
  }
  return left
}

/** The part of `ranges` that lies inside `from`..`to`. */
export function clip(ranges: readonly Range[], from: number, to: number): Range[] {
  return ranges
    .map((range) => ({ from: Math.max(range.from, from), to: Math.min(range.to, to) }))
    .filter((range) => range.from < range.to)
}

export function endOf(ranges: readonly Range[]): number {
  return ranges.at(-1)?.to ?? 0
}

export function sizeOf(ranges: readonly Range[]): number {
  return ranges.reduce((sum, range) => sum + range.to - range.from, 0)
}
