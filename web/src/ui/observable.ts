import { useLayoutEffect, useState } from 'preact/hooks'

/** A value that lives outside any component, and that components can follow. */
export class Observable<T> {
  private readonly listeners = new Set<(value: T) => void>()

  constructor(public value: T) {}

  set(value: T) {
    this.value = value
    this.listeners.forEach((listener) => listener(value))
  }

  subscribe(listener: (value: T) => void) {
    this.listeners.add(listener)
    return () => void this.listeners.delete(listener)
  }
}

export function useObserved<T>(observable: Observable<T>): T {
  const [, setSeen] = useState(observable.value)
  useLayoutEffect(() => {
    setSeen(observable.value)
    return observable.subscribe(setSeen)
  }, [observable])
  return observable.value
}
