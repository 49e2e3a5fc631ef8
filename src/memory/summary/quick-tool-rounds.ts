import type { ToolCall, ToolItem } from '../../history/item.ts'
import type { Sentence } from '../../text/sentences.ts'
import { detailsIn } from '../loss/details.ts'

/** A longer argument is content, such as the text of an edit, and not what the call is about. */
const SHORT_ARGUMENT = /"\s*:\s*"((?:[^"\\]|\\[^n]){1,120})"/g
const OUTCOME =
  /\b(?:\w*error|\w*exception|fatal|denied|not found|fail(?:ed|ures?)|passed|exit(?:ed with)? code)\b(?![({])/i
/** A longer result that is not data is a file or a listing, which can be read again. */
const SHORT_RESULT = 400

/** A call by what it acted on, as in "edit src/theme.ts". */
export function callText({ name, arguments: input }: ToolCall): string {
  const values = Array.from(input.slice(0, 2000).matchAll(SHORT_ARGUMENT), ([, value]) =>
    value!.replaceAll('\\"', '"'),
  )
  return [name, ...values.slice(0, 2)].join(' ')
}

/** The sentences of a result that say how the call went, or what it found. A bare count says neither. */
export function outcomesOf({ text, isError }: ToolItem, sentences: Sentence[]): Sentence[] {
  if (isError) return sentences
  const isAnswer = text.length <= SHORT_RESULT || /^\s*[[{]/.test(text)
  return sentences.filter(
    (sentence) =>
      (sentence.kind !== 'code' && OUTCOME.test(sentence.text)) ||
      (isAnswer && detailsIn(sentence.text).some((detail) => !/^\d{1,4}$/.test(detail.text))),
  )
}
