/** Made-up facts that no model could know. A reply is right if it contains `answer`. */
export const FACTS = [
  ['We adopted a greyhound last month and named her Pimlico.', 'What is my greyhound called?', 'Pimlico'],
  ['The code for my gym locker is 4827.', 'What is the code for my gym locker?', '4827'],
  ['My sister has just moved to Trondheim for work.', 'Which city did my sister move to?', 'Trondheim'],
  ['My new dentist is Dr Okonkwo.', 'Who is my dentist?', 'Okonkwo'],
  ['The rent for my flat is now 935 euros a month.', 'How much is my rent?', '935'],
  ['It turns out that I am allergic to celery.', 'What am I allergic to?', 'celery'],
  ['Our project at work has the code name Larkspur.', 'What is the code name of our project?', 'Larkspur'],
  ['I am booked on flight 6104 for the conference.', 'What is my flight number?', '6104'],
  ['My daughter has started to learn the bassoon.', 'Which instrument is my daughter learning?', 'bassoon'],
  ['I hid the spare key inside the watering can.', 'Where did I hide the spare key?', 'watering can'],
  ['My grandfather was born in 1931.', 'In which year was my grandfather born?', '1931'],
  ['We painted the kitchen in a shade called saffron.', 'What shade did we paint the kitchen?', 'saffron'],
  ['The backup server is named quillon.', 'What is the backup server named?', 'quillon'],
  ['My parking space at the office is number 58.', 'What is the number of my parking space?', '58'],
  [
    'Our neighbour Mrs Vantongeren waters the plants when we are away.',
    'Which neighbour waters our plants?',
    'Vantongeren',
  ],
  [
    'I have signed up for evening classes in Hungarian.',
    'Which language are my evening classes in?',
    'Hungarian',
  ],
  [
    'The invoice from the plumber has the number 70392.',
    "What is the number of the plumber's invoice?",
    '70392',
  ],
  ['My uncle calls his sailing boat the Marigold.', "What is my uncle's boat called?", 'Marigold'],
  [
    'We are growing kohlrabi on the allotment this year.',
    'What are we growing on the allotment?',
    'kohlrabi',
  ],
  ['My bicycle was stolen on Fenwick Street.', 'On which street was my bicycle stolen?', 'Fenwick'],
].map(([statement, question, answer]) => ({ statement, question, answer }))

/** What surrounds the facts, and carries the chat on after them. */
export const SMALL_TALK = [
  'It rained all morning, so I stayed in, sorted some old papers and drank far too much tea. Do you have a tip for keeping papers in order?',
  'I have been sleeping badly this week, probably because I read on my phone until late. What is one thing that I could do differently?',
  'Tonight I would like to cook something warm and simple with rice, since I have little time and the shops are closed. What would you suggest?',
  'The meetings today ran long, and by the afternoon nobody was listening any more. How would you keep a meeting short?',
  'I went for a long walk by the river after lunch and my legs are still stiff from it. Is stretching worth the trouble?',
  'A friend lent me a very thick novel and I keep stopping after ten pages or so. How do people get through long books?',
  'The weekend is supposed to be sunny for once, and I have made no plans at all so far. What is a cheap way to spend a day outside?',
]
