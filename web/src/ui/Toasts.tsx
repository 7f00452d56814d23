import { Icon } from './Icon'
import { Observable, useObserved } from './observable'

const shown = new Observable<{ text: string }[]>([])

/** Confirms that something was done. Failures stay where they happened instead. */
export function toast(text: string) {
  const item = { text }
  shown.set([...shown.value.slice(-2), item])
  setTimeout(() => shown.set(shown.value.filter((other) => other !== item)), 5000)
}

export function Toasts() {
  return (
    <div class="toasts" role="status">
      {useObserved(shown).map((item) => (
        <div key={item}>
          <Icon name="check" />
          {item.text}
        </div>
      ))}
    </div>
  )
}
