import { existsSync, mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { Command, Option } from 'commander'
import { RELEASED } from './harness/build.ts'
import type { Bench, Measure, Result } from './harness/measure.ts'
import { describeMachine, toMarkdown, writeDocs } from './harness/report.ts'

const MEASURES = [
  'delta',
  'turn',
  'open',
  'memory',
  'waiting',
  'cost',
  'works',
  'faults',
  'streaming',
  'page',
  'library',
  'import',
  ...(RELEASED ? ['import-speedup'] : []),
  'cli',
]

const program = new Command('npm run bench --')
  .description('Measures Pleat beside its peers. docs/performance.md has the method.')
  .argument('<data>', 'a folder that holds beam/, locomo/ and agents/')
  .addOption(new Option('--only <measure...>', 'run only these').choices(MEASURES))
  .option('--json', 'print the figures as JSON')
  .addOption(new Option('--quick', 'one round, on a tenth of the large inputs').conflicts('write'))
  .option('--write', 'put the figures and plots into docs/performance.md')
  .parse()
const options = program.opts<{ only?: string[]; json?: boolean; quick?: boolean; write?: boolean }>()
const data = resolve(process.env.INIT_CWD ?? '', program.args[0]!)
if (!existsSync(join(data, 'beam'))) program.error(`${data} has no beam/ folder. See docs/performance.md.`)
if (!existsSync(new URL('node_modules', import.meta.url)))
  program.error('Install the peers first: npm ci --prefix bench')

const scale = options.quick ? 0.1 : 1
const scratch = mkdtempSync(join(tmpdir(), 'pleat-bench-'))
const bench: Bench = {
  data,
  scratch,
  scale,
  sizes: [100, 1000, options.quick ? 3000 : 10_000, 100_000 * scale],
  rounds: options.quick ? 1 : 3,
}
process.on('exit', () => rmSync(scratch, { recursive: true, force: true }))
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1))

const results: Record<string, Result> = {}
for (const name of options.only ?? MEASURES) {
  const start = performance.now()
  try {
    const { measure } = (await import(`./measures/${name}.ts`)) as { measure: Measure }
    results[name] = await measure(bench)
    if (!options.json) console.log(`## ${name}\n\n${toMarkdown(results[name])}\n`)
    if (options.write) writeDocs({ [name]: results[name] })
    console.error(`${name} took ${Math.round((performance.now() - start) / 1000)} s`)
  } catch (error) {
    console.error(`${name} failed:`, error)
    process.exitCode = 1
  }
}
if (options.json)
  console.log(JSON.stringify({ machine: describeMachine(), sizes: bench.sizes, results }, null, 2))
