import { Observable } from '../ui/observable'

export const theme = new Observable(
  localStorage.getItem('theme') ?? (matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light'),
)

document.documentElement.dataset.theme = theme.value
theme.subscribe((value) => localStorage.setItem('theme', (document.documentElement.dataset.theme = value)))
