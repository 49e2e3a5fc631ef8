import { figure, type Table } from './measure.ts'

const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [720, 300, 70, 490, 44, 256]
const OURS = ['#1d4ed8', '#0891b2']
const PEERS = ['#b45309', '#6b7280', '#9d174d', '#4d7c0f']

/** An SVG with a line for each row, on a logarithmic scale. */
export function plot({ plot: title, columns, rows }: Table): string {
  const series = Object.entries(rows).map(([name, cells]) => ({
    name,
    logs: cells.map((cell) => Math.log10(Number(cell))),
  }))
  const all = series.flatMap(({ logs }) => logs)
  const [low, high] = [Math.floor(Math.min(...all)), Math.ceil(Math.max(...all))]
  const x = (column: number): number => Math.round(LEFT + ((RIGHT - LEFT) * column) / (columns.length - 2))
  const y = (log: number): number => Math.round(BOTTOM - ((BOTTOM - TOP) * (log - low)) / (high - low))

  const grid = Array.from({ length: high - low + 1 }, (_, step) => low + step).map(
    (log) =>
      `<path d="M${LEFT} ${y(log)}H${RIGHT}" stroke="#e5e7eb"/>` +
      `<text x="${LEFT - 8}" y="${y(log) + 4}" text-anchor="end">${figure(10 ** log)}</text>`,
  )
  const ticks = columns
    .slice(1)
    .map((name, at) => `<text x="${x(at)}" y="${BOTTOM + 20}" text-anchor="middle">${name}</text>`)
  const palettes = { ours: [...OURS], peers: [...PEERS] }
  let labelY = 0
  const lines = series
    .toSorted((a, b) => b.logs.at(-1)! - a.logs.at(-1)!)
    .map(({ name, logs }) => {
      const isOurs = name.startsWith('Pleat')
      const colour = palettes[isOurs ? 'ours' : 'peers'].shift()
      const points = logs.map((log, at) => `${x(at)},${y(log)}`).join(' ')
      labelY = Math.max(labelY + 15, y(logs.at(-1)!) + 4)
      return (
        `<polyline points="${points}" fill="none" stroke="${colour}" stroke-width="${isOurs ? 3 : 1.5}"/>` +
        `<text x="${RIGHT + 10}" y="${labelY}" fill="${colour}">${name}</text>`
      )
    })
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${HEIGHT}" width="${WIDTH}" font-family="sans-serif" font-size="12" fill="#374151">`,
    '<rect width="100%" height="100%" rx="8" fill="#fff"/>',
    `<text x="16" y="24" font-size="14" font-weight="bold">${title}</text>`,
    ...grid,
    ...ticks,
    `<text x="${(LEFT + RIGHT) / 2}" y="${HEIGHT - 8}" text-anchor="middle">messages in the history</text>`,
    ...lines,
    '</svg>\n',
  ].join('\n')
}
