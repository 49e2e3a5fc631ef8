import { once } from 'node:events'
import { styleText } from 'node:util'
import type { Failure, PleatError } from 'pleat-chat'

type Style = Parameters<typeof styleText>[0]

/** A terminal obeys control characters, and text from a model or a file may hold them. A pipe gets it unchanged. */
function write(stream: NodeJS.WriteStream, text: string, style?: Style): boolean {
  const shown = stream.isTTY ? text.replaceAll('\r', '').replace(/[^\P{Cc}\n\t]/gu, '\uFFFD') : text
  return stream.write(style && stream.isTTY ? styleText(style, shown, { stream }) : shown)
}

/** Writes a result, or part of one, to stdout. */
export function print(text: string, style?: Style): void {
  write(process.stdout, text, style)
}

/** Prints a large result no faster than it is read. */
export async function printInStep(text: string): Promise<void> {
  if (!write(process.stdout, text)) await once(process.stdout, 'drain')
}

export function printJson(value: unknown): Promise<void> {
  return printInStep(`${JSON.stringify(value)}\n`)
}

/** Writes a line that is not a result to stderr. */
export function note(line: string): void {
  write(process.stderr, `${line}\n`, 'dim')
}

/** The message of an error or a failure, with what the next step is on a command line. */
export function explain(cause: unknown): string {
  const { message = String(cause), code, failure } = Object(cause) as Partial<Failure & PleatError>
  const aboutKey = (failure?.code ?? code) === 'key-rejected'
  return aboutKey
    ? `${message}\nSet PLEAT_API_KEY for --base-url, or else the provider's usual variable.`
    : message
}

/** Reports an error or a failure, and makes the command exit with 1 when it ends. */
export function fail(cause: unknown): void {
  write(process.stderr, `error: ${explain(cause)}\n`, 'red')
  process.exitCode = 1
}

/** A reader that has had enough, as in `pleat export | head`, is no failure. */
export function stopWhenOutputCloses(): void {
  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE') fail(error)
    process.exit()
  })
  process.stderr.on('error', () => {})
}

export const figure = (number: number): string => number.toLocaleString('en')

export const counted = (number: number, noun: string): string =>
  `${figure(number)} ${noun}${number === 1 ? '' : 's'}`

export const titleOf = ({ title }: { title: string }): string => title.replace(/\s+/g, ' ') || 'Untitled'

/** Aligned under headings in a terminal, and bare tab-separated rows in a pipe. */
export function printTable(headings: string[], rows: string[][]): void {
  if (!process.stdout.isTTY) return print(rows.map((row) => `${row.join('\t')}\n`).join(''))
  const widths = headings.map((heading, column) =>
    rows.reduce((widest, row) => Math.max(widest, row[column]?.length ?? 0), heading.length),
  )
  const line = (row: string[]): string =>
    `${row
      .map((cell, column) => cell.padEnd(widths[column] ?? 0))
      .join('  ')
      .trimEnd()}\n`
  print(line(headings), 'dim')
  print(rows.map(line).join(''))
}
