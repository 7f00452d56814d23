import { StreamLanguage } from '@codemirror/language'

export const keywords = [
  'AND',
  'OR',
  'NOT',
  'XOR',
  'ANDNOT',
  'IN',
  'BETWEEN',
  'LIKE',
  'HAS ALL',
  'IS NULL',
  'IS NOT NULL',
  'TRUE',
  'FALSE',
  'INTERVAL',
  'WHERE',
]

const words = new Set(keywords.flatMap((keyword) => keyword.split(' ')))

/** Colours tokens, and decides nothing: the server is the only parser. */
export const colouring = StreamLanguage.define({
  languageData: { closeBrackets: { brackets: ['('] } },
  token(stream) {
    if (stream.match(/^('[^']*'?|"[^"]*"?)/)) return 'string'
    if (stream.match(/^\d[\d.]*/)) return 'number'
    if (stream.match(/^`[^`]*`?/)) return null
    if (stream.match(/^[\p{L}\p{N}_.]+/u))
      return words.has(stream.current().toUpperCase()) ? 'keyword' : stream.peek() === '(' ? 'macroName' : null
    stream.next()
    return null
  },
})
