import { execSync } from 'node:child_process'
import { readFileSync, writeFileSync } from 'node:fs'
import { cpus, loadavg, totalmem, type } from 'node:os'
import { ROOT } from './build.ts'
import { type Cell, figure, type Result, type Table } from './measure.ts'
import { plot } from './plot.ts'

const DOCS = new URL('../../docs/', import.meta.url)

export function describeMachine(): string {
  const memory = `${Math.round(totalmem() / 2 ** 30)} GB`
  return `${cpus().length} cores of ${cpus()[0]?.model.trim()}, ${memory}, ${type()}, Node ${process.versions.node}`
}

export function toMarkdown({ tables, verdicts }: Result): string {
  const rows = verdicts.map(({ target, measured, met }): [string, Cell[]] => [
    target,
    [measured, met ? 'met' : '**missed**'],
  ])
  const targets: Table = {
    columns: ['Target', 'Measured', 'Result'],
    rows: Object.fromEntries(rows),
  }
  return [...tables, ...(verdicts.length > 0 ? [targets] : [])].map(tableText).join('\n\n')
}

function tableText({ columns, rows }: Table): string {
  const line = (cells: readonly Cell[]): string =>
    `| ${cells.map((cell) => (typeof cell === 'number' ? figure(cell) : cell)).join(' | ')} |`
  const first = Object.values(rows)[0] ?? []
  const alignment = ['---', ...first.map((cell) => (typeof cell === 'number' ? '--:' : '---'))]
  return [columns, alignment, ...Object.entries(rows).map(([name, cells]) => [name, ...cells])]
    .map(line)
    .join('\n')
}

/** Puts each result between its marks in docs/performance.md, and draws its plot. */
export function writeDocs(results: Record<string, Result>): void {
  const file = new URL('performance.md', DOCS)
  let page = readFileSync(file, 'utf8')
  const fill = (name: string, text: string): void => {
    const section = new RegExp(`(<!-- ${name} -->)[^]*(<!-- /${name} -->)`)
    if (!section.test(page)) throw new Error(`docs/performance.md has no place for ${name}.`)
    page = page.replace(section, (_, start, end) => `${start}\n\n${text}\n\n${end}`)
  }
  for (const [name, result] of Object.entries(results)) {
    const plotted = result.tables.find((table) => table.plot)
    const image = `images/bench-${name}.svg`
    if (plotted) writeFileSync(new URL(image, DOCS), plot(plotted))
    fill(name, `${plotted ? `![${plotted.plot}](${image})\n\n` : ''}${toMarkdown(result)}${loadNote()}`)
  }
  fill('summary', summaryOf(page))
  writeFileSync(file, page)
  execSync('npx oxfmt docs/performance.md', { cwd: ROOT, stdio: 'ignore' })
}

function loadNote(): string {
  const [load = 0] = loadavg()
  const isBusy = load > cpus().length * 2
  return isBusy
    ? `\n\nOther work shared the machine (load ${Math.round(load)}), so any times here are too high.`
    : ''
}

/** It is read from the page, so that it stays right when only some measures are run. */
function summaryOf(page: string): string {
  const met = page.match(/\| met +\|/g)?.length ?? 0
  const missed = page.split(/^## /m).flatMap((section) => {
    const heading = section.slice(0, section.indexOf('\n'))
    const link = `[${heading}](#${heading.toLowerCase().replaceAll(' ', '-')})`
    return [...section.matchAll(/^\| (.+?) +\|.*\*\*missed\*\*/gm)].map(
      ([, target]) => `- ${link}: ${target}`,
    )
  })
  const score = `${met} of ${met + missed.length} targets are met.${missed.length > 0 ? ' These are not:\n' : ''}`
  return [`Measured on ${describeMachine()}. ${score}`, ...missed].join('\n')
}
