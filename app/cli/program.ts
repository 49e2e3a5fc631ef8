import { createRequire, enableCompileCache } from 'node:module'
import { Command, Option } from 'commander'
import { notEmpty, wholeNumber, withSharedFlags } from './flags.ts'
import { fail, stopWhenOutputCloses } from './terminal.ts'

const { version } = createRequire(import.meta.url)('pleat-chat/package.json') as { version: string }
const ID = 'a conversation id from `pleat list`, or the start of one'

const program = withSharedFlags(new Command('pleat'))
  .description(
    'Chat that never runs out of context. Old turns fold into a summary; the transcript stays whole.',
  )
  .version(version, '--version')
  .configureHelp({ showGlobalOptions: true })
  .showHelpAfterError('Add --help to see what is expected.')
  .addHelpText(
    'after',
    `
Model flags apply to one command. Without them, the model chosen in the app is used.
A key for --base-url is read from PLEAT_API_KEY, or from the provider's usual variable.

Examples:
  pleat compact chat.json --window 16000
  pleat chat --base-url http://localhost:11434/v1 --model llama3.2
  pleat context 3f2a --next "What did we decide?" --json`,
  )

/** A command is loaded when it runs, so that help does not wait for the service. It gets its arguments and then all flags. */
function lazy(load: () => Promise<{ run: (...args: never[]) => Promise<void> }>) {
  return async function (this: Command): Promise<void> {
    await (await load()).run(...([...this.processedArgs, this.optsWithGlobals()] as never[]))
  }
}

program
  .command('import')
  .summary('import conversations')
  .description(
    'Imports lists of messages, the histories of ChatGPT, Claude, Claude Code, Open WebUI and LibreChat, and Pleat archives and backups: all or nothing.',
  )
  .argument('<file...>', 'JSON files, zips or folders')
  .option('--project <name>', 'put them in this project, which is made if need be', notEmpty)
  .option('--json', 'print [{ "id", "title", "items" }]')
  .action(lazy(() => import('./commands/import.ts')))

program
  .command('list')
  .summary('list conversations')
  .description('Lists conversations, the most recently used first.')
  .option('--project <name>', "list this project's", notEmpty)
  .option('--archived', 'list the archived ones instead')
  .option('--json', 'print an array')
  .action(lazy(() => import('./commands/list.ts')))

program
  .command('chat')
  .summary('chat in the terminal')
  .description(
    'Chats in the terminal. From a pipe, each line is one message, sent when the previous reply has ended. It goes on after a failed turn, and then exits with 1.',
  )
  .argument('[id]', `${ID} (default: a new one)`)
  .option('--project <name>', 'put the conversation in this project, which is made if need be', notEmpty)
  .action(lazy(() => import('./commands/chat.ts')))

program
  .command('compact')
  .summary('fold old turns into a summary now')
  .description(
    'Folds old turns into a summary and reports the size before and after. With no model, it uses the quick summary. Given a file, it stores nothing.',
  )
  .argument('<id|file>', 'a conversation id, or a file that `pleat import` reads')
  .option('--focus <text>', 'what the summary should keep above all')
  .option('--quick', 'use the quick summary even though a model is set')
  .option('--json', 'print one JSON line for each conversation')
  .action(lazy(() => import('./commands/compact.ts')))

program
  .command('context')
  .summary('show the request that would be sent')
  .description(
    'Shows the request that would be sent, and its size. It calls no model and stores nothing: a request that would not fit is folded in memory by the quick summary and marked provisional.',
  )
  .argument('<id>', ID)
  .option(
    '--next <text>',
    'with this as the newest message; repeat it for independent requests',
    (text, earlier?: string[]) => [...(earlier ?? []), text],
  )
  .option('--json', 'print one line of { "messages", "tokens" } for each request')
  .action(lazy(() => import('./commands/context.ts')))

program
  .command('export')
  .summary('print a whole transcript')
  .description('Prints the whole transcript, folded messages included.')
  .argument('<id>', ID)
  .addOption(
    new Option('--format <format>', 'an archive also holds branches, summaries and attachments')
      .choices(['messages', 'markdown', 'archive'])
      .default('messages'),
  )
  .action(lazy(() => import('./commands/export.ts')))

program
  .command('backup')
  .summary('save everything but keys to one file')
  .description(
    'Saves every conversation, attachment, project and setting, and no key, also while Pleat is in use. `pleat import` restores it.',
  )
  .argument('<file>', 'the file to write', notEmpty)
  .action(lazy(() => import('./commands/backup.ts')))

program
  .command('stats')
  .summary('show the figures of each compaction')
  .description('Shows the figures of each compaction, oldest first. They hold no conversation text.')
  .argument('<id>', ID)
  .option('--json', 'print an array with every field')
  .action(lazy(() => import('./commands/stats.ts')))

program
  .command('serve')
  .summary('run the app in a browser')
  .description('Serves the app to this computer alone and prints its URL, which holds a token for this run.')
  .option('--port <n>', 'the port (default: 7531, or a free one if that is taken)', wholeNumber(0, 65_535))
  .action(lazy(() => import('./commands/serve.ts')))

program
  .command('proxy')
  .summary('give another chat app endless chats')
  .description(
    'Serves an OpenAI-compatible address to this computer alone, prints it, and compacts the chats that pass through to --base-url.',
  )
  .option('--port <n>', 'the port (default: 7532, or a free one if that is taken)', wholeNumber(0, 65_535))
  .action(lazy(() => import('./commands/proxy.ts')))

export async function run(): Promise<void> {
  enableCompileCache()
  // Node 22 warns that SQLite is experimental, which is nothing that a user can act on.
  process.removeAllListeners('warning')
  stopWhenOutputCloses()
  await program.parseAsync().catch(fail)
}
