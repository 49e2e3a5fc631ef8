// Builds unless the build is current. npm runs this on install, on packing and on the first `npx pleat`.
import { execSync } from 'node:child_process'
import { globSync, statSync } from 'node:fs'

const changedAt = (path: string): number => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0

const builtAt = Math.min(
  ...['dist/main.js', 'dist/cli/pleat.js', 'dist/page/index.html', 'out/main.js'].map(changedAt),
)
const sources = globSync(['{src,main,renderer,app}/**', '*.config.ts', 'package*.json'])
if (sources.some((path) => changedAt(path) >= builtAt)) execSync('npm run build', { stdio: 'inherit' })
