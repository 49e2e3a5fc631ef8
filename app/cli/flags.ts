import { type Command, InvalidArgumentError } from 'commander'

/** What every command takes. */
export interface Flags {
  data?: string
  baseUrl?: string
  model?: string
  summaryModel?: string
  window?: number
  maxOutput?: number
}

export interface JsonFlags extends Flags {
  json?: boolean
}

export function withSharedFlags(program: Command): Command {
  return program
    .option('--data <dir>', "the data folder (default: $PLEAT_DATA, or the app's own)", notEmpty)
    .option('--base-url <url>', 'an OpenAI-compatible server, such as http://localhost:11434/v1', notEmpty)
    .option('--model <name>', 'the model on that server', notEmpty)
    .option('--summary-model <name>', 'another model on that server, to write the summaries', notEmpty)
    .option('--window <n>', 'the context window, in tokens', wholeNumber(1, 1e9))
    .option('--max-output <n>', 'the longest reply, in tokens', wholeNumber(1, 1e9))
}

/** An unset shell variable must not select a default, least of all the real data folder. */
export function notEmpty(value: string): string {
  if (!value.trim()) throw new InvalidArgumentError('It is empty.')
  return value
}

export function wholeNumber(least: number, most: number): (value: string) => number {
  return (value) => {
    const number = /^(\d+|\d{1,3}([,_]\d{3})+)$/.test(value) ? Number(value.replace(/[,_]/g, '')) : NaN
    if (number >= least && number <= most) return number
    throw new InvalidArgumentError(`Give a whole number from ${least} to ${most.toLocaleString('en')}.`)
  }
}
