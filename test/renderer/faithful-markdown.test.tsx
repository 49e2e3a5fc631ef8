// @vitest-environment jsdom
import { cleanup, render, screen, waitFor } from '@testing-library/react'
import { userEvent } from '@testing-library/user-event'
import { Markdown } from 'pleat-chat/react'
import { afterEach, beforeAll, expect, test } from 'vitest'
import { TypedText } from '../../renderer/react/thread/typed-text.tsx'
import './mathml-style.ts'

afterEach(cleanup)
const show = (text) => render(<Markdown text={text} />).container
const texts = (page, selector) =>
  Array.from(page.querySelectorAll(selector), (each: Element) => each.textContent)

/** The TeX of each formula, and the text around them. */
function formulasIn(text) {
  const page = show(text)
  const formulas = texts(page, 'annotation').map((tex) => tex.trim().replace(/\s+/g, ' '))
  for (const formula of page.querySelectorAll('math')) formula.replaceWith('§')
  return { formulas, text: page.textContent.trim(), page }
}

beforeAll(async () => {
  const page = show('$x$')
  await waitFor(() => expect(page.querySelector('math')).not.toBeNull(), { timeout: 20_000 })
  cleanup()
}, 30_000)

test.each([
  '建议每天运动30~60分钟，每周3~5次。',
  'It takes ~5 to ~10 minutes, in ~/a or ~/b.',
  '$20/month or 15$',
  '每月$20或15$',
  '15$/month or 20$',
  'US$5, or A$ and NZ$',
  'From $5-$10, or $1,000 to $2,000',
  'Set $PATH:$(pwd), ${a}/${b} and $HOME/$USER',
  'Prices are $$ here',
  '2*x*y and 2**8 + 3**2',
  'See README.md',
  'Use \\begin{align} and \\end{align}',
  '\\begin{itemize}\n\\item *a* \\\\\n\\end{itemize}',
  'Rated $$$ or $$, $$ to $$$$',
  '$100 (or €90), i.e. 100$',
  'Run $ cd my_dir and $ ls, for 5 $ or 6 $',
  'src/**/*.ts, lib/**/*.js and __init__.py',
  '好的~~~谢谢~~~',
  '[1]: https://a.example/source',
  '[注]: 内容',
])('no character is lost or taken for markup: %s', (text) => {
  const page = show(text)
  expect(page.textContent).toBe(text)
  expect(page.querySelector('del, em, strong, math, a')).toBeNull()
})

test.each([
  ['- **优点：**速度快', 'strong', '优点：'],
  ['これは**「重要」**です', 'strong', '「重要」'],
  ['**스크립트(script)**는', 'strong', '스크립트(script)'],
  ['www.example.com, not setup.py', 'a', 'www.example.com'],
  ['**Note:**text', 'strong', 'Note:'],
  ['Note:**text**', 'strong', 'text'],
  ['~~old~~ new', 'del', 'old'],
  ['见 https://a.example/x，然后', 'a', 'https://a.example/x'],
  ['[the guide][1]\n\n[1]: https://a.example', 'a', 'the guide'],
  ['- [x] done', 'li[data-task]', '☑ done'],
])('markup is read in any script: %s', (text, selector, inner) => {
  expect(texts(show(text), selector)).toEqual([inner])
})

test.each([
  '1. Write:\n   ```make\n   all:\n   \tcc\ta.c\n   ```',
  '1. Write:\n   ```make\n   all:\n\tcc\ta.c\n   ```',
  '- a\n\t- b\n\t\t```make\n\t\tall:\n\t\t\tcc\ta.c\n\t\t```',
  '> ```make\r\n> all:\r\n> \tcc\ta.c\r\n> ```',
])('code keeps its tabs, on screen and when copied: %j', async (text) => {
  const user = userEvent.setup()
  expect(texts(show(text), 'pre')).toEqual(['all:\n\tcc\ta.c'])
  await user.click(screen.getByRole('button', { name: 'Copy code' }))
  expect(await navigator.clipboard.readText()).toBe('all:\n\tcc\ta.c')
})

test.each([
  ['The loss is:\n$$\nL = a\n- b\n+ c\n$$', 'The loss is:§'],
  ['The loss is:\n\\[\nL\n=\na\n\n- b\n+ c\n\\]\nSo.', 'The loss is:§So.'],
  ['The loss is: $$\nL = a\n- b\n+ c\n$$, so.', 'The loss is: §, so.'],
  ['$$L = a\n- b\n+ c$$', '§'],
  ['1. Loss:\n   $$\n   L = a\n   - b\n   + c\n   $$\n2. Next', 'Loss:§Next'],
  ['> Loss:\n> $$\n> L = a\n> - b\n> + c\n> $$', 'Loss:§'],
])('the lines of a display formula stay together: %j', (source, text) => {
  expect(formulasIn(source)).toMatchObject({ formulas: ['L = a - b + c'], text })
})

test.each([
  ['So:\n\\begin{align}\na &= b \\\\\n- c &= d\n\\end{align}\nDone.', 'So:§Done.'],
  ['\\begin{align*}\na &= b \\\\\n\n- c &= d\n\\end{align*}', '§'],
  ['1. So:\n   \\begin{cases} a &= b \\\\\n   - c &= d \\end{cases}\n2. Next', 'So:§Next'],
  ['$$\n\\begin{aligned}\na &= b \\\\\n- c &= d\n\\end{aligned}\n$$\nDone.', '§Done.'],
])('an environment is typeset with or without dollar signs: %j', (source, text) => {
  expect(formulasIn(source)).toMatchObject({
    formulas: [expect.stringContaining('a &= b \\\\ - c &= d')],
    text,
  })
})

test.each([
  ['H$_2$O at 10$^\\circ$', ['_2', '^\\circ']],
  ['the $n$th of $2xy$ and $2 + abc$', ['n', '2xy', '2 + abc']],
  ['当$x=1$时，costs $5 and $y$', ['x=1', 'y']],
  ['$a_1 * b_1 * c$ or \\[ x \\], see \\[1\\]', ['a_1 * b_1 * c', 'x']],
  ['$ x $, $ y = 2 $ and $ \\pi r^2 $', ['x', 'y = 2', '\\pi r^2']],
  ['`$$` and\n- `$$`', []],
])('inline formulas are found: %s', (source, formulas) => {
  expect(formulasIn(source).formulas).toEqual(formulas)
})

test('alphabets are letters of their own, since Chromium ignores mathvariant', () => {
  expect(
    texts(show('$\\mathbb{R} \\mathcal{L} \\mathbf{x}$'), 'mi').map((letter) => letter.replace('\uFE00', '')),
  ).toEqual(['ℝ', 'ℒ', '𝐱'])
})

test.each([
  ['| $P(A|B)$ done | b |', ['§ done', 'b']],
  ['| $P(A\\|B)$ done | b |', ['§ done', 'b']],
  ['|$|x|$|\\(a|b\\)|', ['§', '§']],
  ['| `a || b` | `ls | wc` |', ['a || b', 'ls | wc']],
  ['|$5|10$|', ['$5', '10$']],
  ['| $5 | $P(A|B)$ |', ['$5', '§']],
  ['| a | b | c |', ['a', 'b | c']],
])('a table row keeps all of its text: %s', (row, cells) => {
  const { page } = formulasIn(`| $|n|$ | two |\n|---|--:|\n${row}`)
  expect(texts(page, 'th')).toEqual(['§', 'two'])
  expect(texts(page, 'td')).toEqual(cells)
})

test("Copy code takes all of the user's block, also what is behind Show more", async () => {
  const user = userEvent.setup()
  const code = 'let a = 1\n'.repeat(500) + '```\nend'
  const { container } = render(<TypedText text={`Look:\n\`\`\`\`\n${code}\n\`\`\`\`\nWhy?`} />)
  expect(container.textContent).not.toContain('Why?')
  await user.click(screen.getByRole('button', { name: 'Copy code' }))
  expect(await navigator.clipboard.readText()).toBe(code)
  await user.click(screen.getByRole('button', { name: /Show more/ }))
  expect(container.textContent).toContain(`${code}Why?`)
})
