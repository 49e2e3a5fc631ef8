import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { Command, Option } from 'commander'
import type { Result } from '../harness/measure.ts'
import { describeMachine, toMarkdown } from '../harness/report.ts'
import { dataSetsIn } from './data-set.ts'
import { measureEvidence, measureSpeed } from './measure.ts'
import { measureOrdinary } from './ordinary.ts'

const program = new Command('node bench/recall/run.ts')
  .description('Measures recall beside simple baselines. docs/recall.md has the method.')
  .argument('<data>', 'a folder of folders of conversations with questions')
  .addOption(new Option('--only <part>', 'run only this').choices(['evidence', 'ordinary', 'speed']))
  .option('--json', 'print the figures as JSON')
  .parse()
const { only, json } = program.opts<{ only?: string; json?: boolean }>()
const data = program.args[0]!
const sets = dataSetsIn(data)
if (sets.size === 0) program.error(`No folder in ${data} has conversations with questions.`)

const scratch = mkdtempSync(join(tmpdir(), 'pleat-recall-'))
process.on('exit', () => rmSync(scratch, { recursive: true, force: true }))

const results: Record<string, Result> = {}
const runs = (part: string): boolean => (only ?? part) === part
if (runs('evidence')) results.evidence = await measureEvidence(sets, scratch)
if (runs('ordinary')) results.ordinary = await measureOrdinary(sets)
if (runs('speed')) results.speed = await measureSpeed(sets, { data, scratch })
console.log(
  json
    ? JSON.stringify({ machine: describeMachine(), results }, null, 2)
    : Object.values(results).map(toMarkdown).join('\n\n'),
)
