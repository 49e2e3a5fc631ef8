// Plays many seeds: node --conditions=pleat-source test/simulation/run-seeds.ts FIRST COUNT
import { simulate } from './simulate.ts'

const [first = 0, count = 10_000] = process.argv.slice(2).map(Number)
let failed = 0
for (let seed = first; seed < first + count; seed++) {
  await simulate(seed).catch((error: Error) => {
    failed++
    console.error(count === 1 ? error : error.message)
  })
}
console.log(`${count - failed} passed, ${failed} failed`)
process.exitCode = failed > 0 ? 1 : 0
