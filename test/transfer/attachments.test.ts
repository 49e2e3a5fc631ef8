import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { scriptedModel } from 'pleat-chat/testing'
import { expect, test } from 'vitest'
import { temporaryFolder } from '../service/chat.ts'
import { docx, pdf, png, zip } from './samples.ts'
import { workbench } from './workbench.ts'

async function sent(content: unknown, name: string) {
  const bench = await workbench({ model: scriptedModel({ reply: () => 'Seen' }) })
  const { service } = bench
  const view = await service.call('attach', { uploadId: await bench.upload(content), name })
  const { id: conversationId } = await service.call('createConversation', {})
  await service.call('send', { conversationId, text: 'Look', attachmentIds: [view.id] })
  await service.settled(conversationId)
  const [item] = (await service.call('open', { conversationId })).items
  return {
    bench,
    conversationId,
    service,
    view,
    tokens: item!.tokens,
    body: await service.call('readItem', { conversationId, seq: 0 }),
  }
}

test('an image is known by its content and counted by its dimensions', async () => {
  const { service, view, tokens } = await sent(png(1400, 1400), 'photo.txt')
  expect(view).toMatchObject({ kind: 'image', mediaType: 'image/png' })
  expect(Math.round(tokens / 100)).toBe(25)
  expect(await service.call('readImage', { attachmentId: view.id })).toBe(
    `data:image/png;base64,${png(1400, 1400).toString('base64')}`,
  )
})

test('code is attached as its text', async () => {
  expect((await sent('\ufeffconst é = 1\r\n', 'a.ts')).body).toBe(
    'Look\n\n[Attachment: a.ts]\nconst é = 1\r\n',
  )
})

test('a PDF is attached as the text of its pages', async () => {
  const { view, body } = await sent(pdf(['First page', '', 'Third page']), 'a.pdf')
  expect(view).toMatchObject({ kind: 'text', mediaType: 'application/pdf' })
  expect(body).toContain('[Page 1]\nFirst page\n\n[Page 3]\nThird page')
})

const paragraph = (text: string) => `<w:p><w:r><w:t>${text}</w:t></w:r></w:p>`
const tableRow = (...cells: string[]) =>
  `<w:tr>${cells.map((cell) => `<w:tc>${paragraph(cell)}</w:tc>`).join('')}</w:tr>`
/** Its font is not embedded, and only one of Adobe's tables names its characters. */
const chinesePdf = pdf(['N-e\\207'])
  .toString()
  .replace(
    '/Type1 /BaseFont /Helvetica',
    `/Type0 /BaseFont /STSong-Light /Encoding /UniGB-UCS2-H /DescendantFonts [<<
    /Subtype /CIDFontType0 /BaseFont /STSong-Light /FontDescriptor << /FontName /STSong-Light /Flags 6 >>
    /CIDSystemInfo << /Registry (Adobe) /Ordering (GB1) /Supplement 2 >> >>]`,
  )
const utf16 = Buffer.from('\ufeffGrüße 😀', 'utf16le')

test.each([
  [
    'a.docx',
    docx(
      `${paragraph('Rent &amp; dates')}<w:tbl>${tableRow('May', '900')}${tableRow('June', '950')}</w:tbl>`,
    ),
    /^Rent & dates\n+May +900\nJune +950$/,
  ],
  ['a.pdf', pdf(['One page']), /^\[Page 1\]\nOne page$/],
  ['chinese.pdf', Buffer.from(`\r\n${chinesePdf}`), /^\[Page 1\]\n中文$/],
  ['little.txt', utf16, /^Grüße 😀$/],
  ['big.txt', Buffer.from(utf16).swap16(), /^Grüße 😀$/],
  ['marked.csv', Buffer.from('\ufeffa;b'), /^a;b$/],
  ['plain.md', Buffer.from('# é'), /^# é$/],
])('%s is read as text and saved as it was given, also from an archive', async (name, content, text) => {
  const { bench, conversationId } = await sent(content, name)
  const { service, importOne } = await workbench()
  await importOne(await bench.exported(conversationId, 'archive'))
  const [item] = (await service.call('open', { conversationId })).items
  const attachmentId = (item!.role === 'user' && item.attachments![0]!.id) as string
  expect((await service.call('readAttachment', { attachmentId })).text).toMatch(text)
  expect(await service.call('downloadAttachment', { attachmentId })).toEqual({
    name,
    base64: content.toString('base64'),
  })
})

test.each([
  ['an empty file', '', 'x is empty'],
  ['a program', Buffer.from([0x7f, 0x45, 0, 1]), 'x cannot be attached'],
  ['a cut-off image', png().subarray(0, 10), 'x is a damaged image'],
  ['a damaged PDF', '%PDF-1.4 and no more', 'x is a damaged PDF'],
  ['a zip of other things', zip({ 'a.json': {} }), 'x cannot be attached'],
  ['a damaged Word document', docx('').subarray(0, 60), 'x is a damaged Word document'],
  ['a scan', pdf(['']), 'x holds no text'],
  ['a file past the limit', Buffer.alloc(32 * 2 ** 20 + 1, 'a'), 'x is over the 32 MB'],
])('%s is refused with the cause', async (_, content, message) => {
  const bench = await workbench()
  await expect(
    bench.service.call('attach', { uploadId: await bench.upload(content), name: 'x' }),
  ).rejects.toThrow(message)
})

test('an upload takes a repeated piece, refuses a gap, and is gone once used', async () => {
  const { service } = await workbench()
  const piece = (uploadId: string, offset: number) =>
    service.call('upload', { uploadId, offset, base64: btoa('abc') })
  for (const offset of [0, 3, 3]) await piece('a', offset)
  expect(await service.call('attach', { uploadId: 'a', name: 'x' })).toMatchObject({ bytes: 6 })
  await expect(service.call('attach', { uploadId: 'a', name: 'x' })).rejects.toThrow('Choose the file again')
  await expect(piece('b', 3)).rejects.toThrow('Part of the file was lost')
})

const LONG = `x${'😀'.repeat(200_000)}\ufeff "quoted"\n${'and so on '.repeat(30_000)}`

test('a long file comes through every export whole, and back from an archive', async () => {
  const { bench, conversationId } = await sent(LONG, 'a.txt')
  const [{ content }] = await bench.messages(conversationId)
  expect(content[1].text === `[Attachment: a.txt]\n${LONG}`).toBe(true)
  const piece = await bench.service.call('export', { conversationId, format: 'markdown' })
  expect([piece.text.length < LONG.length, piece.text.isWellFormed()]).toEqual([true, true])
  const markdown = await bench.exported(conversationId, 'markdown')
  expect(markdown.includes(LONG)).toBe(true)

  const dataDir = temporaryFolder()
  const other = await workbench({ dataDir })
  const id = await other.importOne(await bench.exported(conversationId, 'archive'))
  await other.service.close()
  expect((await (await workbench({ dataDir })).exported(id, 'markdown')) === markdown).toBe(true)
})

test('an import that fails leaves nothing of a long file', async () => {
  const { bench, conversationId } = await sent(LONG, 'a.txt')
  const dataDir = temporaryFolder()
  const { service, file } = await workbench({ dataDir })
  const archive = file(await bench.exported(conversationId, 'archive'))
  await expect(service.importFiles([archive, file('{', 'cut.json')])).rejects.toThrow('Nothing was imported')
  await service.close()
  const files = readdirSync(dataDir).filter((name) => name.startsWith('pleat.db'))
  expect(files.filter((name) => readFileSync(join(dataDir, name)).includes('and so on'))).toEqual([])
})
