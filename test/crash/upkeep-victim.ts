// Migrates, or deletes and scrubs, until it is killed. It prints each step as it begins and each deletion that is acknowledged.
import { writeSync } from 'node:fs'
import { createService } from 'pleat-chat/main'

const [dataDir, doomedId] = process.argv.slice(2)
const report = (step: string) => writeSync(1, `${step}\n`)

report('migrating')
const service = await createService({ dataDir, countTokens: (text) => text.length })
if (doomedId) await service.call('deleteConversation', { conversationId: doomedId })
report(doomedId ? 'scrubbing' : 'indexing')
await service.close()
report('done')
setInterval(() => {}, 1000)
