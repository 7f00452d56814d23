import type { Field } from '../api/types'
import { useStore, type Log } from '../shell/store'
import { count, percent } from '../text/format'
import { t } from '../text/language'
import { titleOf, typeName } from '../text/terms'
import { Dropdown } from '../ui/Dropdown'
import { Icon } from '../ui/Icon'
import { SearchedList, type Option } from '../ui/OptionList'
import type { Scope } from './fromTree'
import { audienceRule, behaviourRule, fieldRule, group, textRule } from './rules'
import type { AudienceRule, BehaviourRule, FieldRule, Rule } from './rules'

interface Props {
  scope: Scope
  onPick: (rule: Rule) => void
}

/** Shows what a rule is about, and changes it. */
export function SubjectPicker({ rule, scope, onPick }: Props & { rule: FieldRule | AudienceRule | BehaviourRule }) {
  const name = rule.kind === 'field' ? titleOf(rule.field) : rule.kind === 'audience' ? rule.name : rule.log
  const icon =
    rule.kind === 'field' && rule.field.owner
      ? 'table'
      : ({ field: 'tag', audience: 'people', behaviour: 'bolt' } as const)[rule.kind]
  return (
    <>
      {rule.kind === 'audience' && <span class="muted">{t('Members of')}</span>}
      <Dropdown
        label={name}
        class="chooser subject"
        face={
          <>
            <Icon name={icon} />
            <span class="clip">{name}</span>
          </>
        }
      >
        {(close) => (
          <SubjectList
            scope={scope}
            onPick={(picked) => {
              close()
              onPick(picked)
            }}
          />
        )}
      </Dropdown>
    </>
  )
}

/** Everything that a rule can be about: tags by category, logs and saved audiences. */
export function SubjectList({ scope: { fields, logs }, onPick }: Props) {
  const { audiences } = useStore()
  const ofField = (field: Field): Option => ({
    text: titleOf(field),
    section: field.category || (logs ? t('Tags') : t('Columns')),
    note: [field.title && field.name, field.description].filter(Boolean).join(' · '),
    aside: field.coverage === undefined ? typeName(field) : `${typeName(field)} · ${percent(field.coverage)}`,
    pick: () => onPick(fieldRule(field)),
  })
  const categories = [...new Set(fields.map((field) => field.category).filter(Boolean)), undefined]
  const rank = new Map(categories.map((category, i) => [category, i]))
  const tags = fields.toSorted((a, b) => rank.get(a.category || undefined)! - rank.get(b.category || undefined)!).map(ofField)
  const others: Option[] = [
    ...(logs ?? []).map((log) => ({ text: log.name, section: t('Behaviour'), pick: () => onPick(recently(log)) })),
    ...(logs ? audiences : []).map(({ name, count: size }) => ({
      text: name,
      section: t('Audiences'),
      aside: count(size),
      pick: () => onPick(audienceRule(name)),
    })),
    {
      text: t('Text rule'),
      section: t('Advanced'),
      note: t('Any expression, such as arithmetic on tags'),
      pick: () => onPick(textRule('')),
    },
  ]
  // Behind hundreds of tags the rest would never be seen.
  return <SearchedList options={tags.length > 50 ? [...others, ...tags] : [...tags, ...others]} />
}

function recently(log: Log): BehaviourRule {
  const time = log.columns.find((column) => column.name === 'time' && column.type === 'timestamp')
  return behaviourRule(log.name, group(time ? [{ ...fieldRule(time), anchor: 'today' }] : []))
}
