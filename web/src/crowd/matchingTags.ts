import type { Tag } from '../api/types'

export function matchingTags(tags: Tag[], search: string): Tag[] {
  const sought = search.trim().toLowerCase()
  return tags.filter((tag) =>
    [tag.name, tag.title, tag.category, tag.description].some((text) => text?.toLowerCase().includes(sought)),
  )
}
