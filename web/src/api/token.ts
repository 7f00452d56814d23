import { Observable } from '../ui/observable'

/** The bearer token, or '' when signed out. */
export const token = new Observable(localStorage.getItem('token') ?? '')

token.subscribe((value) => (value ? localStorage.setItem('token', value) : localStorage.removeItem('token')))

/** Signs in from a link like /#token=…, and takes the secret out of the address bar and the history. */
export function takeTokenFromLink() {
  if (!location.hash.startsWith('#token=')) return
  token.set(location.hash.slice('#token='.length))
  location.replace('#/')
}
