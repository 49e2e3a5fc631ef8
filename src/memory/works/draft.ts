import type { Version, Work, WorkKind } from '../../history/passage.ts'
import type { Range } from '../../history/ranges.ts'

/** What a stretch of text shows of itself as a work. */
export interface Shape extends Range {
  kind: WorkKind
  /** Its own heading, main definition or path. */
  name?: string
  /** What people may call a piece of code for its language. */
  nouns?: string[]
  /** It says that it is only a part: an edit, a diff, or code with the rest left out. */
  partial?: boolean
  /** A tool wrote it. */
  changed?: boolean
}

/** A text that may be a version of a work, before it is set beside others. */
export interface Draft extends Shape, Version {
  text: string
  /** A reply wrote it, as opposed to the user or a tool supplying it. */
  isReply: boolean
}

export function versionOf({ itemId, seq, from, to, createdAt, partial }: Draft): Version {
  return { itemId, seq, from, to, ...(createdAt && { createdAt }), ...(partial && { partial }) }
}

export const isSameVersion = (a: Version, b: Version): boolean =>
  a.itemId === b.itemId && a.from === b.from && a.to === b.to

/** The version that stands for a work now. A file that was only ever edited has none that is whole. */
export function newestWhole({ versions }: Work): Version {
  return versions.findLast(({ partial }) => !partial) ?? versions[0]!
}

export const hasVersion = (work: Work, version: Version): boolean =>
  work.versions.some((own) => isSameVersion(own, version))
