import type { Field } from '../api/types'
import { t, type Message } from './language'

/** The API's words for types, kinds, states and roles, as the console says them. */
const terms: Record<string, Message> = {
  string: 'Text',
  int: 'Whole number',
  decimal: 'Decimal',
  float: 'Number',
  bool: 'Yes or no',
  date: 'Date',
  timestamp: 'Time',
  live: 'Live',
  frozen: 'Frozen',
  uploaded: 'Uploaded',
  staged: 'Staged',
  previous: 'Previous',
  kept: 'Kept',
  running: 'Running',
  done: 'Done',
  failed: 'Failed',
  cancelled: 'Cancelled',
  viewer: 'Viewer',
  exporter: 'Exporter',
  editor: 'Editor',
  admin: 'Admin',
  load: 'Load',
  ingest: 'Ingest',
  purge: 'Purge',
  minute: 'Minute',
  hour: 'Hour',
  day: 'Day',
  week: 'Week',
  month: 'Month',
}

export const term = (word: string) => (Object.hasOwn(terms, word) ? t(terms[word]!) : word)

export const typeName = (field: Field) => (field.list ? t('{type} list', { type: term(field.type) }) : term(field.type))

export const titleOf = (field: Field) => field.title || field.name
