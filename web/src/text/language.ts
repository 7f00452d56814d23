import { Observable } from '../ui/observable'
import { zh } from './zh'

/** A message is its own English text, so the compiler finds any that lacks a translation. */
export type Message = keyof typeof zh

export const language = new Observable((localStorage.getItem('language') ?? navigator.language).startsWith('zh') ? 'zh-CN' : 'en')

document.documentElement.lang = language.value
language.subscribe((value) => localStorage.setItem('language', (document.documentElement.lang = value)))

/**
 * Translates a message and fills in its {names}. English has the forms for n = 1 and for the rest on either side of a |.
 * What follows a # tells apart the senses of one English word.
 */
export function t(message: Message, values: Record<string, string | number> = {}): string {
  const forms = (language.value === 'en' ? message.replace(/#.*/, '') : zh[message]).split('|')
  return forms
    .at(values.n === 1 ? 0 : -1)!
    .replace(/\{(\w+)\}/g, (_, name: string) => values[name]?.toLocaleString(language.value) ?? '')
}
