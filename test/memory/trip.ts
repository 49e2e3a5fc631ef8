import type { MessageDraft } from '../../src/history/item.ts'
import { assistant, user } from './items.ts'

const DAY = '2026-03-02T09:00:00Z'

/** A short chat with enough in it to tell a summary from another reply. */
export const TRIP: MessageDraft[] = [
  user('I am taking my mother Ilse to Lisbon from 12 to 16 May. Our budget is 1,800 euros in all.', DAY),
  assistant(
    'That is a comfortable budget for four nights. Alfama is charming but steep, while Baixa is flat and central.',
  ),
  user('She walks with a cane, so hills are out. Which hotel would you pick in Baixa?', DAY),
  assistant(
    'Hotel Lusitano has a lift and quiet rooms on the courtyard, at about 140 euros a night with breakfast.',
  ),
  user('Booked it, the reference is LX-20417. Is a day in Sintra realistic for her?', DAY),
  assistant(
    'The palaces have many stairs. Cascais is easier: the train takes 40 minutes and the promenade is level.',
  ),
  user(
    'Cascais it is, on the Thursday. I still have to find a fado restaurant without shellfish on the set menu.',
    DAY,
  ),
  assistant('Ask when you reserve, since most kitchens will swap a course. Shall I draft the email for you?'),
]

export const TRIP_RECORDS = `- [2026-03-02] The user takes their mother Ilse, who walks with a cane, to Lisbon from 12 to 16 May, on 1,800 euros.
- [2026-03-02] They booked Hotel Lusitano in Baixa (LX-20417), and chose Cascais over Sintra for the Thursday.`
export const TRIP_STATE = 'State of the work:\n- Open: a fado restaurant without shellfish'

export const FILM: MessageDraft[] = [
  user('我想在周六带女儿小雨去看电影，她今年七岁，不喜欢恐怖片。'),
  assistant('可以看动画片《深海》，画面很美，片长大约两个小时。'),
  user('好，就看这部。我已经买了下午三点的票，在万达影城。'),
  assistant('建议提前二十分钟到，取票和买零食都需要时间。'),
]
