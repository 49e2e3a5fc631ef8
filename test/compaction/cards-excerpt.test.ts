import { expect, test } from 'vitest'
import { createExcerpter } from '../../src/memory/cards/excerpt.ts'

/** Each line is what `usual` gives, but for one in the middle. */
function excerpt(lines: number, usual: (n: number) => string, odd: string, question: string) {
  const text = Array.from({ length: lines }, (_, n) =>
    n === Math.floor(0.61 * lines) ? odd : usual(n),
  ).join('\n')
  return createExcerpter(
    text,
    question,
  )(3000)
    .map(({ from, to }) => text.slice(from, to))
    .join('')
}

test.each<[string, (n: number) => string, string, string]>([
  ['in capitals', (n) => `Sold pears to shop ${n}`, 'Sold PLUMS to shop 1', 'Who got the plums?'],
  ['after an underscore', (n) => `let sum_${n} = 0`, 'let sum_77777 = 0', 'Where is 77777 set?'],
  ['after letters whose lower case is longer', (n) => `İzmir İli ${n}`, 'İzmir İli 77777', 'What of 77777?'],
  ['in Russian', (n) => `Заказ ${n} принят`, 'Заказ 1 ОТМЕНЁН', 'Что отменён?'],
  ['in Chinese', (n) => `订单${n}已经发货`, '订单1已经退款', '哪个退款了'],
])('C5: a line that the question names %s is kept', (_, usual, odd, question) => {
  expect(excerpt(3000, usual, odd, question)).toContain(odd)
})

test.each<[string, (n: number) => string, string]>([
  [
    'of megabytes, with random ids',
    (n) => `10:41:07 INFO request r${(n * 2654435761).toString(36)}7 answered in ${n % 97} ms`,
    '10:41:07 FATAL out of memory',
  ],
  ['in Chinese', (n) => `用户${n}登录成功，耗时${n % 97}毫秒`, '磁盘已满，写入失败'],
])('C5: a log %s keeps the line unlike the rest', (_, usual, odd) => {
  expect(excerpt(30_000, usual, odd, 'Sum this up')).toContain(odd)
})
