import type { components } from './schema'

export type Schemas = components['schemas']
export type Audience = Schemas['Audience']
export type Job = Schemas['Job']
export type Node = Schemas['Node']
export type Problem = Schemas['Problem']
export type Role = Schemas['Token']['role']
export type Tag = Schemas['Tag']
export type TagProfile = Schemas['TagProfile']

/** What a rule can test: a tag or, with an owner, a log's column or a view's dimension. */
export type Field = Pick<Tag, 'name' | 'type' | 'list'> & Partial<Tag> & { owner?: { kind: 'log' | 'view'; name: string } }
export type Feature = NonNullable<Schemas['MeReply']['lacks']>[number]
