import { t } from '../text/language'
import { parseExactly } from './json'
import type { paths } from './schema'
import { token } from './token'
import type { Problem } from './types'

type Method = 'get' | 'post' | 'put' | 'patch' | 'delete'
type Operations = {
  [P in keyof paths]: {
    [M in Method]: paths[P][M] extends object ? { route: `${Uppercase<M>} ${P}`; is: paths[P][M] } : never
  }[Method]
}[keyof paths]
type Operation<R> = Extract<Operations, { route: R }>['is']
type Json<T> = T extends { content: { 'application/json': infer Body } } ? Body : unknown
type Given<T> = [NonNullable<T>] extends [never] ? unknown : NonNullable<T>

export type Route = Operations['route']
/** A route's path parameters, query and body, as one object. */
export type Request<R extends Route> = Given<Operation<R>['parameters']['path']> &
  Given<Operation<R>['parameters']['query']> &
  Given<Json<Operation<R>['requestBody']>>
export type Reply<R extends Route> = Operation<R>['responses'] extends { 200: infer OK } | { 202: infer OK } ? Json<OK> : never

/** A request that failed. The status is 0 if no reply came. */
export class Failure extends Error {
  constructor(readonly problem: Problem) {
    super(problem.detail)
  }
}

export function problemOf(error: unknown): Problem {
  return error instanceof Failure ? error.problem : { title: '', status: 0, detail: String(error) }
}

export function unreachable() {
  return new Failure({ title: '', status: 0, detail: t('The server does not answer. Check the connection and try again.') })
}

export function readReply(status: number, body: string): unknown {
  if (status >= 200 && status < 300) return parseExactly(body)
  if (status === 401) token.set('')
  // A proxy's error page is not a problem document.
  throw body.startsWith('{"title"') ? new Failure(JSON.parse(body) as Problem) : unreachable()
}

export async function call<R extends Route>(
  route: R,
  request: Request<R>,
  signal?: AbortSignal,
  bearer = token.value,
): Promise<Reply<R>> {
  const [method, template] = route.split(' ') as [string, string]
  const fields = { ...(request as Record<string, string | undefined>) }
  let url = template.replace(/\{(\w+)\}/g, (_, name: string) => {
    const value = encodeURIComponent(fields[name] ?? '')
    delete fields[name]
    return value
  })
  const hasBody = method !== 'GET' && method !== 'DELETE'
  const query = Object.entries(fields).filter((field): field is [string, string] => field[1] !== undefined && field[1] !== '')
  if (!hasBody && query.length > 0) url += `?${new URLSearchParams(query)}`
  const headers = { Authorization: `Bearer ${bearer}`, 'Content-Type': 'application/json' }
  const [status, body] = await fetch(url, { method, headers, signal, body: hasBody ? JSON.stringify(fields) : undefined })
    .then(async (response) => [response.status, await response.text()] as const)
    .catch(() => Promise.reject(unreachable()))
  signal?.throwIfAborted()
  return readReply(status, body) as Reply<R>
}
