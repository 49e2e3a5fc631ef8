import assert from 'node:assert/strict'
import { rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import type * as Pleat from '../../main/index.ts'
import { readExport } from '../../main/testing/read-conversation.ts'
import { buildOnce, RELEASED, ROOT } from '../harness/build.ts'
import { Corpus } from '../harness/corpus.ts'
import { writeImportFiles } from '../harness/exports.ts'
import { isolate } from '../harness/isolate.ts'
import {
  atLeast,
  type Bench,
  type Cell,
  figure,
  interleave,
  type Measure,
  timed,
} from '../harness/measure.ts'
import { newFolder } from '../harness/stored.ts'

const FILES = {
  'ChatGPT export': 'export.json',
  'One long conversation': 'long.json',
  'Its archive': 'archive.json',
}

async function serviceOf(root: string, dataDir: string): Promise<Pleat.Service> {
  const { createService } = (await import(pathToFileURL(join(root, 'dist/main.js')).href)) as typeof Pleat
  return createService({ dataDir })
}

/** Closing counts, so that work which is put off is timed too. */
export async function timeImport(bench: Bench, root: string, file: string): Promise<number[]> {
  const folder = newFolder(bench)
  const service = await serviceOf(root, folder)
  const ms = await timed(async () => {
    assert.ok((await service.importFiles([file])).conversations.length > 0)
    await service.close()
  })
  rmSync(folder, { recursive: true })
  return [ms]
}

export async function writeFiles(
  bench: Bench,
  released: string,
  folder: string,
  scale: number,
): Promise<void> {
  writeImportFiles(folder, scale, new Corpus(bench.data, 0.85))
  const service = await serviceOf(released, join(folder, 'data'))
  const conversationId = (await service.importFiles([join(folder, 'long.json')])).conversations[0]!.id
  writeFileSync(join(folder, 'archive.json'), await readExport(service, conversationId, 'archive'))
  await service.close()
}

export const measure: Measure = async (bench) => {
  assert.ok(RELEASED, 'Set PLEAT_RELEASED to a built checkout of 0.1.0.')
  buildOnce()
  const speedups: Record<string, number> = {}
  const rows: Record<string, Cell[]> = {}
  for (const scale of [bench.scale / 10, bench.scale]) {
    const folder = newFolder(bench)
    await isolate(import.meta.url, writeFiles, bench, RELEASED, folder, scale)
    for (const [name, file] of Object.entries(FILES)) {
      const times = await interleave(bench.rounds, [RELEASED, ROOT], (root) =>
        isolate(import.meta.url, timeImport, bench, root, join(folder, file)),
      )
      const [before, now] = [times[RELEASED]![0]!, times[ROOT]![0]!]
      speedups[name] = before / now
      ;(rows[name] ??= []).push(before, now, `${figure(before / now)}x`)
    }
    rmSync(folder, { recursive: true })
  }
  const columns = [
    'Import',
    ...['Usual', 'Ten times'].flatMap((size) => [`${size}: 0.1.0, ms`, 'Now, ms', 'As fast']),
  ]
  return {
    tables: [{ columns, rows }],
    verdicts: Object.entries(speedups).map(([name, ratio]) =>
      atLeast(`${name}, large: twice as fast as 0.1.0`, ratio, 2),
    ),
  }
}
