const circle = (x: number, y: number, r: number) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`

/** Strokes on a 20 × 20 grid. */
const drawings = {
  sliders: `M3 6h7M14 6h3M3 14h3M10 14h7${circle(12, 6, 2)}${circle(8, 14, 2)}`,
  people: `${circle(7.5, 7, 2.8)}M2 16.5c.4-5.6 10.6-5.6 11 0M13 4.4c2.9.6 2.9 4.6 0 5.2M15 12.6c1.8.7 2.8 2 3 3.9`,
  person: `${circle(10, 6.5, 3.2)}M3.5 17c.6-6.2 12.4-6.2 13 0`,
  tag: `M3 3h6.5l8 8L11 17.5l-8-8z${circle(6.8, 6.8, 0.6)}`,
  database: 'M4 5c0-3 12-3 12 0s-12 3-12 0v10c0 3 12 3 12 0V5M4 10c0 3 12 3 12 0',
  key: `${circle(6.5, 13.5, 3.5)}M9 11l8-8M14 6l2.5 2.5`,
  history: `${circle(10, 10, 7.2)}M10 6v4.3l2.8 1.7`,
  table: 'M3 4h14v12H3zM3 8.5h14M8 4v12',
  funnel: 'M3 4h14l-5.3 6.5V15l-3.4 2v-6.5z',
  cohorts: 'M3 3.5h14V8H3zM3 8v9h4.7V3.5M3 12.5h9.3v-9',
  bolt: 'M11 2.5L4.5 11H9.5l-.5 6.5L15.5 9h-5z',
  code: 'M7 6l-4 4 4 4M13 6l4 4-4 4',
  group: 'M7 4H4v12h3M13 4h3v12h-3M10 7.5v5M7.5 10h5',
  search: `${circle(9, 9, 5.5)}M13 13l4 4`,
  plus: 'M10 4.5v11M4.5 10h11',
  close: 'M5.5 5.5l9 9M14.5 5.5l-9 9',
  check: 'M4.5 10.5l3.5 3.5 7.5-8',
  down: 'M6 8l4 4 4-4',
  left: 'M12 5l-5 5 5 5',
  right: 'M8 5l5 5-5 5',
  exclude: `${circle(10, 10, 6.5)}M5.5 14.5l9-9`,
  download: 'M10 3v10M6 9.5l4 4 4-4M4 17h12',
  upload: 'M10 13.5v-10M6 7l4-4 4 4M4 17h12',
  save: 'M5 3h10v14l-5-3.5L5 17z',
  split: 'M10 17v-6L4.5 4.5M10 11l5.5-6.5M4 8V4h4M16 8V4h-4',
  link: 'M8 12l4-4M9 5.5l1-1c3.6-3.4 8.9 1.9 5.5 5.5l-1 1M11 14.5l-1 1c-3.6 3.4-8.9-1.9-5.5-5.5l1-1',
  trash: 'M3.5 5.5h13M8 5.5V3h4v2.5M5 5.5L5.8 17h8.4L15 5.5',
  edit: 'M3.5 16.5l.8-3.6L13.7 3.5l2.8 2.8-9.4 9.4z',
  undo: 'M7 4L3.5 7.5 7 11M3.5 7.5H12c6 0 6 8.5 0 8.5H8',
  alert: `${circle(10, 10, 7.2)}M10 6.2v4.5M10 13.6v.1`,
  sun: `${circle(10, 10, 3.2)}M10 2v2M10 16v2M2 10h2M16 10h2M4.3 4.3l1.4 1.4M14.3 14.3l1.4 1.4M4.3 15.7l1.4-1.4M14.3 5.7l1.4-1.4`,
  moon: 'M16.5 12A7 7 0 1 1 8 3.5 6.2 6.2 0 0 0 16.5 12z',
  exit: 'M8 3.5H4v13h4M8.5 10H17M13.5 6.5L17 10l-3.5 3.5',
}

export type IconName = keyof typeof drawings

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class="icon" viewBox="0 0 20 20" aria-hidden="true">
      <path d={drawings[name]} />
    </svg>
  )
}
