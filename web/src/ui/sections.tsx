import type { ComponentChildren } from 'preact'
import { Icon } from './Icon'

export function PageHeader(props: {
  title: string
  text?: string
  back?: [href: string, text: string]
  children?: ComponentChildren
}) {
  return (
    <header class="page-header">
      <div>
        {props.back && (
          <a class="back" href={props.back[0]}>
            <Icon name="left" />
            {props.back[1]}
          </a>
        )}
        <h1>{props.title}</h1>
        {props.text && <p>{props.text}</p>}
      </div>
      <div class="row">{props.children}</div>
    </header>
  )
}

/** A flush card has no padding, for a table. */
export function Card(props: { title?: string; actions?: ComponentChildren; flush?: boolean; children: ComponentChildren }) {
  return (
    <section class={props.flush ? 'card flush' : 'card'}>
      {props.title && (
        <header>
          <h2>{props.title}</h2>
          <div class="row">{props.actions}</div>
        </header>
      )}
      {props.children}
    </section>
  )
}

export function Figures({ items }: { items: [label: string, value: ComponentChildren][] }) {
  return (
    <dl class="figures">
      {items.map(([label, value]) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  )
}
