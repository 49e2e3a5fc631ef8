import { expect, test } from 'vitest'
import { brokenRule } from './message-rules.ts'

const user = { role: 'user', content: 'Hi' }
const system = { role: 'system', content: 'Be brief' }
const assistant = { role: 'assistant', content: 'Hello' }
const calls = (...ids: string[]) => ({
  role: 'assistant',
  tool_calls: ids.map((id) => ({ id, function: { name: 'look', arguments: '{}' } })),
})
const result = (id: string) => ({ role: 'tool', tool_call_id: id, content: 'Found' })

test('the mock accepts a well-formed request', () => {
  expect(
    brokenRule([system, user, calls('a', 'b'), result('b'), result('a'), assistant, user]),
  ).toBeUndefined()
})

test.each([
  ['a second system message', [system, system, user]],
  ['an assistant message first', [assistant, user]],
  ['two user messages in a row', [user, user]],
  ['an empty message', [{ role: 'user', content: ' ' }]],
  ['a call without a result', [user, calls('a', 'b'), result('a')]],
  ['a result without a call', [user, assistant, result('a')]],
  ['a reused call id', [user, calls('a'), result('a'), calls('a'), result('a')]],
  ['a user message straight after a result', [user, calls('a'), result('a'), user]],
  ['an assistant message last', [user, assistant]],
])('the mock refuses %s', (_, messages) => {
  expect(brokenRule(messages)).toBeDefined()
})
