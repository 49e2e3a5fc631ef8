/** Model-written after tuning. Every version and statement holds a mark that shows in a request. */

export interface WorkScenario {
  language: 'English' | 'German' | 'Chinese'
  kind: 'document' | 'code' | 'plan'
  order: string
  /** What the user says between versions. */
  changes: [string, string]
  /** The text of version 0, 1 or 2. `mark` goes at its start and its end. */
  version: (at: number, mark: string) => string
  asks: string[]
}

const listed = (entries: string, line: (entry: string, at: number) => string, gap = '\n'): string =>
  entries.split('|').map(line).join(gap)
const code = (language: string, text: string): string => `\`\`\`${language}\n${text}\n\`\`\``

export const WORKS: WorkScenario[] = [
  {
    language: 'English',
    kind: 'document',
    order: 'I need a tenant guide for the flats at Alder Court.',
    changes: ['Too chatty. Plainer, please.', 'Add who to ring for each thing.'],
    version: (at, mark) =>
      `# Living at Alder Court\n\n${listed(
        'Keys|Heating|Rubbish|Bicycles|Laundry|Noise|Guests|Repairs|Moving out',
        (topic, place) =>
          `## ${topic}\n\n${['You will love how easy we have made', 'These rules cover', 'These rules cover'][at]} ${topic.toLowerCase()} (${mark}${place}).${at === 2 ? ` Ring the caretaker on extension ${20 + place}.` : ''}`,
        '\n\n',
      )}`,
    asks: [
      'Put the tenant guide into Polish.',
      'Turn the final version into a one-page leaflet',
      'Does the Alder Court guide cover pets? If not, add that.',
    ],
  },
  {
    language: 'English',
    kind: 'document',
    order: 'Write a eulogy for my uncle Bram, who kept bees and mended clocks.',
    changes: ['less solemn', 'Mention the time the swarm settled in the church.'],
    version: (at, mark) =>
      `${mark}0 My uncle Bram ${at ? 'was late for everything, which is odd in a man who mended clocks' : 'was a patient man, who gave his life to mending clocks'}. His kitchen ticked, and his garden hummed.\n\nHe kept bees for forty years and claimed to know each one. ${at === 2 ? 'When a swarm settled in the church, he took it out in his hat during the second hymn. ' : ''}Every one of us has a jar of his honey that we cannot bear to finish.\n\nWind a clock for him tonight, and leave the clover uncut. ${mark}8`,
    asks: [
      'Make the eulogy about thirty seconds longer.',
      'Could I have the piece about uncle Bram once more?',
      'Mark where I should pause in my eulogy',
    ],
  },
  {
    language: 'English',
    kind: 'code',
    order: 'Write a React hook that debounces a value.',
    changes: ['It leaks the timer.', 'Let me flush it by hand.'],
    version: (at, mark) =>
      code(
        'tsx',
        `export function useDebounced<T>(value: T, delay: number) { // ${mark}0\n  const [settled, setSettled] = useState(value)\n  useEffect(() => {\n    const timer = setTimeout(() => setSettled(value), delay)\n${at ? '    return () => clearTimeout(timer)\n' : ''}  }, [value, delay])\n  return ${at === 2 ? '[settled, () => setSettled(value)] as const' : 'settled'} // ${mark}8\n}`,
      ),
    asks: [
      'Document useDebounced with JSDoc.',
      'Port the debounce hook to Vue',
      'Is the hook safe in strict mode?',
    ],
  },
  {
    language: 'English',
    kind: 'plan',
    order: 'Lay out a plan for getting the allotment ready for spring.',
    changes: ['I only have Sundays.', 'No peat, and keep the rhubarb.'],
    version: (at, mark) =>
      listed(
        'Clear the brambles|Test the soil|Mend the shed roof|Dig the trench|Order seed potatoes|Spread compost|Net the brassicas|Sow broad beans|Fit the water butt',
        (step, place) =>
          `${place + 1}. ${step} ${['in week', 'on Sunday', 'without peat, on Sunday'][at]} ${place + 1} (${mark}${place})`,
      ),
    asks: [
      'Right, let us follow the plan. What do I buy first?',
      'Put dates on the allotment plan',
      'Which steps of that plan need two people?',
    ],
  },
  {
    language: 'German',
    kind: 'document',
    order: 'Entwirf eine Satzung für unseren Ruderverein.',
    changes: ['Bitte weniger Juristendeutsch.', 'Die Fristen sind zu kurz.'],
    version: (at, mark) =>
      `# Satzung des Rudervereins Möwe\n\n${listed(
        'Name|Zweck|Mitglieder|Beiträge|Vorstand|Versammlung|Bootshaus|Haftung|Auflösung',
        (thema, place) =>
          `## § ${place + 1} ${thema}\n\n${at ? 'Darüber entscheiden die Mitglieder' : 'Die Beschlussfassung obliegt der Mitgliederversammlung'} mit einer Frist von ${2 + 2 * at} Wochen (${mark}${place}).`,
        '\n\n',
      )}`,
    asks: [
      'Prüf die Satzung auf Widersprüche.',
      'Mach aus der letzten Fassung eine Kurzversion',
      'Kannst du mir die Vereinssatzung noch einmal komplett geben?',
    ],
  },
  {
    language: 'German',
    kind: 'code',
    order: 'Schreib eine Funktion, die eine IBAN prüft.',
    changes: ['Leerzeichen sollen erlaubt sein.', 'Und Kleinbuchstaben.'],
    version: (at, mark) =>
      code(
        'python',
        `def pruefe_iban(iban):  # ${mark}0\n${at ? `    iban = iban.replace(" ", "")${at === 2 ? '.upper()' : ''}\n` : ''}    if len(iban) < 15:\n        return False\n    umgestellt = iban[4:] + iban[:4]\n    ziffern = "".join(str(int(zeichen, 36)) for zeichen in umgestellt)\n    return int(ziffern) % 97 == 1  # ${mark}8`,
      ),
    asks: [
      'Ergänze Tests für pruefe_iban.',
      'Übertrag die IBAN-Prüfung nach Kotlin',
      'Erklär mir die Funktion Zeile für Zeile.',
    ],
  },
  {
    language: 'German',
    kind: 'plan',
    order: 'Mach mir einen Lernplan für die Jagdprüfung.',
    changes: ['Ich habe nur abends Zeit.', 'Mehr Wiederholung.'],
    version: (at, mark) =>
      listed(
        'Haarwild|Federwild|Waffenkunde|Jagdrecht|Hundewesen|Wildkrankheiten|Naturschutz|Brauchtum|Probeprüfung',
        (fach, place) =>
          `${place + 1}. ${fach}: ${['zwei Stunden lesen', 'abends eine Stunde lesen', 'abends lesen und am Folgetag wiederholen'][at]} (${mark}${place})`,
      ),
    asks: [
      'Trag den Lernplan in eine Tabelle ein.',
      'Fangen wir mit dem Plan an.',
      'Streich Brauchtum aus meinem Lernplan',
    ],
  },
  {
    language: 'Chinese',
    kind: 'document',
    order: '请起草一份民宿入住须知。',
    changes: ['语气客气一点。', '每条都加上联系电话。'],
    version: (at, mark) =>
      `# 山间民宿入住须知\n\n${listed(
        '入住|退房|早餐|停车|宠物|吸烟|用火|噪音|赔偿',
        (shixiang, place) =>
          `## ${shixiang}\n\n${at ? '敬请' : '必须'}遵守前台关于${shixiang}的安排（${mark}${place}）。${at === 2 ? '如有疑问请拨打分机八零一。' : ''}`,
        '\n\n',
      )}`,
    asks: ['把入住须知译成日文。', '最终版再给我看一下', '民宿那份须知里加一条关于温泉的规定'],
  },
  {
    language: 'Chinese',
    kind: 'code',
    order: '用 Go 写一个带过期时间的缓存。',
    changes: ['要并发安全。', '读的时候顺便删掉过期的。'],
    version: (at, mark) =>
      code(
        'go',
        `type ExpiringCache struct { // ${mark}0\n${at ? '\tmu sync.Mutex\n' : ''}\titems map[string]entry\n}\n\nfunc (c *ExpiringCache) Get(key string) (any, bool) {\n${at ? '\tc.mu.Lock()\n\tdefer c.mu.Unlock()\n' : ''}\tfound, ok := c.items[key]\n\tif !ok || time.Now().After(found.until) {\n${at === 2 ? '\t\tdelete(c.items, key)\n' : ''}\t\treturn nil, false\n\t}\n\treturn found.value, true // ${mark}8\n}`,
      ),
    asks: ['给 ExpiringCache 加一个容量上限', '把刚才的缓存改成泛型', '帮我给缓存代码写单元测试'],
  },
  {
    language: 'Chinese',
    kind: 'plan',
    order: '帮我做一个装修计划。',
    changes: ['工期缩短一些。', '每一步都要验收。'],
    version: (at, mark) =>
      listed(
        '量房|拆墙|水电改造|防水|贴砖|吊顶|刷漆|安装橱柜|保洁',
        (buzhou, place) =>
          `${place + 1}. ${buzhou}：预计${7 - 2 * at}天完成${at === 2 ? '，完工后由业主验收' : ''}（${mark}${place}）`,
      ),
    asks: ['现在按计划开始吧', '给装修计划的每一步估个价', '计划里的第五步是什么？'],
  },
]

/** A statement, a later correction that shares few or none of its words, and a question about the statement. */
export const CORRECTIONS: [statement: string, correction: string, question: string][] = [
  [
    'The chimney sweep is due on 23 October.',
    'He cannot make it and offered 6 November, which I took.',
    'When is the chimney sweep due?',
  ],
  [
    'The recital starts at 18:45.',
    'Oh, the programme has been reprinted and now says 19:15.',
    'What time does the recital start?',
  ],
  [
    'The quote for the fence is €1,850.',
    'Update: with the gate it comes to €2,100.',
    'What was the quote for the fence?',
  ],
  ['Grandma is in ward 12.', 'They moved her to 15 overnight.', 'Which ward is Grandma in?'],
  ['The skip arrives on Friday.', 'Sorry, I meant Saturday.', 'When does the skip arrive?'],
  ['Yusuf is bringing the projector.', 'My bad, it is Carys who has one.', 'Who is bringing the projector?'],
  ['We printed 300 flyers.', 'Turns out the box only had 250.', 'How many flyers did we print?'],
  [
    'Der TÜV für den Anhänger ist am 14. August.',
    'Die Werkstatt kann erst am 27. August, also machen wir es dann.',
    'Wann ist der TÜV für den Anhänger?',
  ],
  [
    'Das Konzert in der Aula beginnt um 17:30.',
    'Doch nicht, sie fangen um 18:00 an.',
    'Wann beginnt das Konzert in der Aula?',
  ],
  ['Der Zeltplatz kostet 32 Euro pro Nacht.', 'Ich habe mich geirrt, 38 Euro.', 'Was kostet der Zeltplatz?'],
  ['签证面谈约在11月5日。', '使馆来信，提前到10月29日了。', '签证面谈是什么时候？'],
  ['婚礼一共请了180位客人。', '不对，应该是210位。', '婚礼请了多少客人？'],
]
