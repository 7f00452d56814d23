import { term } from '../text/terms'

/** One of the API's states, kinds or roles, in its colour. */
export const Badge = ({ word }: { word: string }) => <span class={`badge ${word}`}>{term(word)}</span>
