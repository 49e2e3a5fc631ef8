// @vitest-environment jsdom
import { act, cleanup, render, waitFor } from '@testing-library/react'
import * as fc from 'fast-check'
import { Markdown } from 'pleat-chat/react'
import { afterEach, expect, test } from 'vitest'
import { quoteFromSource } from '../../renderer/react/thread/quote-from-source.ts'
import { TypedText } from '../../renderer/react/thread/typed-text.tsx'
import './mathml-style.ts'

afterEach(cleanup)
const show = (text) => render(<Markdown text={text} />).container

test('a reply that streamed in looks the same as one that arrived whole', async () => {
  const pieces = [
    'word ',
    '\n',
    '\n\n',
    '\r\n',
    '# ',
    '- ',
    '1. ',
    '2',
    '> ',
    '    ',
    '```\n',
    '**',
    '---',
    '| a | b |\n|-|-|\n',
    '[x]',
    '[x]: https://a.example\n',
    '<div>',
    '$$\n',
    ' $$',
    '\\begin{a}',
    '\\end{a}',
    '\t',
    '|',
  ]
  await fc.assert(
    fc.property(fc.array(fc.constantFrom(...pieces), { maxLength: 30, size: 'max' }), (list) => {
      const text = list.join('')
      const streamed = render(<Markdown text="" streaming />)
      for (let end = 1; end < text.length; end += 3)
        streamed.rerender(<Markdown text={text.slice(0, end)} streaming />)
      streamed.rerender(<Markdown text={text} />)
      expect(streamed.container.innerHTML).toBe(show(text).innerHTML)
      cleanup()
    }),
    { seed: 3, numRuns: 60 },
  )
})

test('HTML stays text, images do not load, and only web and mail links are links', () => {
  const page = show(
    [
      '<script>alert(1)</script>',
      'a <img src=x onerror=alert(1)> &lt;b&gt; ![leak](https://example.com/?q=secret)',
      '[a](javascript:alert(1)) [b](JaVa&#115;cript:alert(1)) [c](data:text/html,x) [d](//example.com) [e](file:///x) [f](mailto:a@example.com)',
    ].join('\n\n'),
  )
  expect(page.querySelector('script, img, b')).toBeNull()
  expect(page.textContent).toContain(
    '<script>alert(1)</script>a <img src=x onerror=alert(1)> <b> [Image: leak]',
  )
  expect([...page.querySelectorAll('a')].map((link) => link.href)).toEqual([
    'https://example.com/?q=secret',
    'mailto:a@example.com',
  ])
})

test('code is highlighted, maths is typeset, and prices are left alone', async () => {
  const page = show(
    '```js\nconst a = 1\n```\n\nFrom $5 to $10, or $x^2$ and \\(y\\).\n\n$$\n\\frac{a}{b}\n$$',
  )
  await waitFor(() => expect(page.querySelector('.hljs-keyword')?.textContent).toBe('const'), {
    timeout: 20_000,
  })
  await waitFor(() => expect(page.querySelectorAll('math')).toHaveLength(3), { timeout: 20_000 })
  expect(page.textContent).toContain('From $5 to $10, or ')
})

test('nesting without end is shown, not thrown', () => {
  expect(show(`${'>'.repeat(20_000)} deep`).textContent).toContain('>>>>')
})

test.each([
  ['The code is **TD-48213** today.', 'code is TD-48213 today', 'code is **TD-48213** today'],
  [
    'Read [the guide to trains](https://a.example/x) before you book a seat.',
    'Read the guide to trains before you book a seat',
    'Read [the guide to trains](https://a.example/x) before you book a seat',
  ],
  ['plain words', 'ain wo', 'ain wo'],
])('a selection of rendered text is traced to its source: %s', (source, selected, quote) => {
  expect(quoteFromSource(source, selected)).toBe(quote)
})

test('a language is known by any of its names, brings those that it embeds, and may be unknown', async () => {
  const page = await act(async () =>
    show('```HTML\n<script>let a</script>\n```\n\n```constructor\nlet b\n```'),
  )
  await waitFor(() => expect(page.querySelector('.hljs-keyword')?.textContent).toBe('let'), {
    timeout: 20_000,
  })
  expect(page.querySelectorAll('code')[1].innerHTML).toBe('let b')
})

test('a long text shows both ends at once, and then all of it in order', async () => {
  const paragraphs = Array.from({ length: 500 }, (_, index) => `${index} ${'word '.repeat(20)}.`)
  const page = show(paragraphs.join('\n\n'))
  const shown = () => Array.from(page.querySelectorAll('p'), (paragraph) => paragraph.textContent)
  expect(shown().length).toBeLessThan(150)
  expect([shown()[0], shown().at(-1)]).toEqual([paragraphs[0], paragraphs.at(-1)])
  await waitFor(() => expect(shown()).toEqual(paragraphs), { timeout: 20_000 })
})

test("in a user's message only fenced code is set apart, closed or not", () => {
  const { container } = render(<TypedText text={'# 2 * 3 *\n```\n<b>a</b>\n```\nand\r\n```\r\nb\n'} />)
  const blocks = [...container.querySelectorAll('.pleat-code')]
  expect(blocks.map((block) => block.querySelector('code')!.textContent)).toEqual(['<b>a</b>', 'b\n'])
  for (const block of blocks) block.remove()
  expect(container.textContent).toBe('# 2 * 3 *\nand\r\n')
})
