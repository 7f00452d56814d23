const stringOrNumber = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g

/** Parses JSON, but a number whose digits a double would change, like 9007199254740993 or 12.50, becomes a string of them. */
export function parseExactly(text: string): unknown {
  return JSON.parse(
    text.replace(stringOrNumber, (found) => (found[0] === '"' || String(Number(found)) === found ? found : `"${found}"`)),
  )
}
