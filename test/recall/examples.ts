/** Conversations that make something, each with messages that are about it and messages that only share its subject. */
export interface Example {
  name: string
  /** The user and the assistant take turns. */
  messages: string[]
  newest: string
  /** Words that only a superseded version has. */
  stale: string[]
  about: string[]
  notAbout?: string[]
}

const AREAS =
  'Scope Budget Staffing Suppliers Permits Drainage Pumps Sensors Training Risks Timeline Upkeep'.split(' ')
export const proposal = (draft: number) =>
  `# Greenhouse Irrigation Proposal\n\n${AREAS.map(
    (area, at) =>
      `## ${at + 1}. ${area}\n\nFor ${area.toLowerCase()} the cooperative sets aside ${draft}${at}50 euros, which the ${
        ['treasurer', 'foreman', 'board'][(at + draft) % 3]
      } checks every ${['week', 'month', 'quarter'][draft % 3]} against reference R${draft}-${at}.`,
  ).join('\n\n')}`

export const limiter = (body: string) => `class TokenBucket:
    def __init__(self, capacity, refill_per_second):
        self.capacity = capacity
        self.refill_per_second = refill_per_second
        self.level = capacity

    def take(self, amount):
${body}
        if self.level < amount:
            return False
        self.level -= amount
        return True`
const fenced = (code: string) => `\`\`\`python\n${code}\n\`\`\``

export const steps = [
  'Freeze schema changes on the old cluster',
  'Take a full snapshot and verify its checksum',
  'Provision the replica in Frankfurt',
  'Restore the snapshot onto the replica',
  'Start logical replication',
  'Compare row counts for the ledger tables',
  'Lower the DNS lifetime to sixty seconds',
  'Announce the maintenance window',
  'Stop the writers',
  'Promote the replica',
  'Repoint the connection pool',
  'Retire the old cluster after a fortnight',
]
  .map((step, at) => `${at + 1}. ${step}.`)
  .join('\n')

const toasts = [
  `Good evening, everyone. I'm Noor, Lena's older sister, and I have known her since the day she stole my bedroom.\n\nLena has always been the brave one. At nine she sailed a bathtub across the pond behind our house. At thirty she met Tomas on a ferry, and this time the boat stayed afloat.\n\nTomas, you make her laugh before breakfast, which none of us ever managed. Please raise your glasses to Lena and Tomas.`,
  `Ladies and gentlemen, my name is Noor, and I have the honour of being Lena's older sister.\n\nLena has always been courageous. At the age of nine she sailed a bathtub across the pond behind our home. Many years later she met Tomas aboard a ferry, and I am pleased to report that this vessel stayed afloat.\n\nTomas, you have brought her great happiness. I invite you all to raise your glasses to Lena and Tomas.`,
]

const konzept = (stand: number) =>
  `# Hygienekonzept Sommerfest\n\n${['Einlass', 'Küche', 'Toiletten', 'Abfall', 'Sanitäter']
    .map(
      (ort, at) =>
        `## ${ort}\n\nFür den Bereich ${ort} sind ${stand + at} Helfer eingeteilt, die sich nach Liste L${stand}-${at} ablösen und Mängel sofort der Festleitung melden.`,
    )
    .join('\n\n')}`
const tongzhi = (gao: number) =>
  `# 办公室搬迁通知\n\n${['行政部', '财务部', '研发部', '销售部']
    .map(
      (bumen, at) =>
        `## ${bumen}\n\n${bumen}请在第${gao + at}周之前把文件装箱，贴上编号为K${gao}-${at}的标签，并把钥匙交给前台统一保管。`,
    )
    .join('\n\n')}`
const table = (rate: number) =>
  `| Room | Seats | Price |\n|---|---|---|\n${['Atrium', 'Library', 'Cellar', 'Loft'].map((room, at) => `| ${room} | ${20 + at * 15} | ${rate}${at}0 per evening |`).join('\n')}`

export const EXAMPLES: Example[] = [
  {
    name: 'three drafts of a document',
    messages: [
      'Write a proposal for irrigating the greenhouse.',
      `Here is a first draft:\n\n${proposal(1)}`,
      'The sums are too low. Try again.',
      `Here is the second draft:\n\n${proposal(2)}\n\nAnything else?`,
      'Higher still, and check more often.',
      proposal(3),
      'Keep that one.',
      'Will do.',
    ],
    newest: proposal(3),
    stale: ['R1-', 'R2-'],
    about: [
      'Translate the final version into German',
      'Can you shorten the proposal?',
      'Proofread the Greenhouse Irrigation Proposal.',
      'What does the irrigation proposal say about permits?',
      'I need the whole document again, please.',
      'Übersetze die letzte Fassung ins Englische.',
    ],
    notAbout: [
      'Is drip irrigation any good in a greenhouse?',
      'My greenhouse lost two panes in the storm.',
      'Write a proposal for a bicycle shed.',
      'Which Python version do I need?',
    ],
  },
  {
    name: 'a class that the user pasted',
    messages: [
      `Can you improve this?\n\n${limiter('        print("taking", amount)')}`,
      `I removed the debug output.\n\n${fenced(limiter('        self.refill()  # first_attempt'))}`,
      'Make it thread safe.',
      `Now with a lock:\n\n${fenced(limiter('        self.lock.acquire()'))}\n\nRemember to release it.`,
    ],
    newest: limiter('        self.lock.acquire()'),
    stale: ['print("taking"', 'first_attempt'],
    about: [
      'Add type hints to TokenBucket',
      'Write unit tests for the token bucket class.',
      'Why does `TokenBucket` return False?',
    ],
    notAbout: ['What was the door code?', 'How much does a bucket of paint cost?'],
  },
  {
    name: 'a plan that was accepted',
    messages: [
      'How should we move the database to Frankfurt?',
      `I would do it in this order:\n\n${steps}`,
      'Agreed.',
      'Good.',
    ],
    newest: steps,
    stale: [],
    about: [
      'Now carry out the plan',
      'What was step 7 of the plan?',
      'Turn the database plan into a checklist.',
    ],
    notAbout: [
      'What is the plan for Saturday?',
      'Is Frankfurt worth a visit?',
      'Make a plan for my holiday.',
    ],
  },
  {
    name: 'an untitled text that was rewritten',
    messages: ["Write a toast for my sister's wedding.", toasts[0]!, 'More formal, please.', toasts[1]!],
    newest: toasts[1]!,
    stale: ['stole my bedroom'],
    about: ['Add a joke to the toast.', 'Give me the wedding toast in Dutch'],
    notAbout: ["What should I wear to my sister's wedding?"],
  },
  {
    name: 'a table',
    messages: ['Put the rooms in a table.', table(7), 'Prices went up by 100.', table(8)],
    newest: table(8),
    stale: ['700 per'],
    about: ['Sort the table by price.'],
  },
  {
    name: 'a German document',
    messages: [
      'Schreib ein Hygienekonzept für das Sommerfest.',
      konzept(2),
      'Wir haben mehr Helfer.',
      konzept(5),
    ],
    newest: konzept(5),
    stale: ['L2-'],
    about: ['Kürze das Hygienekonzept auf eine Seite.', 'Übersetze die endgültige Fassung ins Türkische.'],
    notAbout: ['Wie wird das Wetter beim Sommerfest?'],
  },
  {
    name: 'a Chinese document',
    messages: [
      '帮我写一份办公室搬迁通知。',
      tongzhi(1),
      '时间都往后推。',
      tongzhi(4),
      '就用这个。',
      '好的。',
    ],
    newest: tongzhi(4),
    stale: ['K1-'],
    about: ['把最终版翻译成英文', '请把搬迁通知改得正式一点。'],
    notAbout: ['办公室附近有什么好吃的？'],
  },
]
