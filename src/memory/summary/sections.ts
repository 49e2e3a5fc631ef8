import { recordsOf } from './records.ts'

/** A summary's two parts (B2). One without the heading is all records. */
export interface Sections {
  records: string
  /** The goal, progress, open items and next step, as of the fold. */
  state: string
}

export const STATE_HEADING = 'State of the work:'

/** The heading as models write it: in any case, as Markdown, or with the first line of the state after it. */
const HEADING = /^[ \t#*_=-]*state of the work[ *_=]*(?:[:：][ *_]*|$)/im

export function sectionsOf(summary: string): Sections {
  const heading = HEADING.exec(summary)
  if (!heading) return { records: summary, state: '' }
  const state = summary.slice(heading.index + heading[0].length)
  return { records: summary.slice(0, heading.index).trimEnd(), state: state.trim() }
}

export function summaryOf({ records, state }: Sections): string {
  return [records, state && `${STATE_HEADING}\n${state}`].filter(Boolean).join('\n')
}

/** For a fold that brings no state of its own: the old one is kept, but as history. */
export function withStateAsRecords(summary: string): string {
  const { records, state } = sectionsOf(summary)
  const past = recordsOf(state).map((line) => `- At that point: ${line.replace(/^\s*[-*•]\s+/, '')}`)
  return [records, ...past].filter(Boolean).join('\n')
}
