import { useRef, useState } from 'preact/hooks'
import { count } from '../text/format'
import { t } from '../text/language'
import { Button, IconButton } from '../ui/Button'
import { Dropdown } from '../ui/Dropdown'
import { Icon } from '../ui/Icon'
import { BehaviourControls } from './BehaviourControls'
import type { Verdicts } from './countRules'
import { FieldControls } from './FieldControls'
import type { Scope } from './fromTree'
import { group as newGroup, narrowed, type Group, type Rule } from './rules'
import { SubjectList, SubjectPicker } from './SubjectPicker'
import { toTree } from './toTree'

interface Props {
  group: Group
  scope: Scope
  /** Absent in a filter of events, whose rules have no count of users. */
  verdicts?: Verdicts
  onChange: (group: Group) => void
}

export function GroupEditor({ group, scope, verdicts, onChange }: Props) {
  // The rule that was just chosen takes the focus, so that its value can be typed at once.
  const [fresh, setFresh] = useState(0)
  const adders = useRef<HTMLDivElement>(null)
  const setRules = (rules: Rule[]) => onChange({ ...group, rules })
  const add = (rule: Rule) => {
    setFresh(rule.key)
    setRules([...group.rules, rule])
  }
  const replace = (old: Rule, rule: Rule) => {
    if (rule.key !== old.key) setFresh(rule.key)
    setRules(group.rules.map((other) => (other === old ? rule : other)))
  }
  const remove = (rule: Rule) => {
    adders.current?.querySelector('button')?.focus()
    setRules(group.rules.filter((other) => other !== rule))
  }
  // An exclusion takes users away from the whole group. As one more term of an OR it would add nearly everyone.
  const addExclusion = () =>
    onChange({ ...narrowed({ ...group, exclude: false }, [{ ...newGroup([], 'OR'), exclude: true }]), exclude: group.exclude })
  const other = group.join === 'AND' ? 'OR' : 'AND'
  const adding = scope.logs ? t('Add rule') : t('Add filter')
  return (
    <div class={`group ${group.rules.length > 1 ? 'joined' : ''}`} data-join={group.join}>
      <ul>
        {group.rules.map((rule, i) => (
          <li key={rule.key}>
            {i > 0 && (
              <button
                type="button"
                class="join"
                title={t('Switch between AND and OR')}
                onClick={() => onChange({ ...group, join: other })}
              >
                {group.join === 'AND' ? t('AND') : t('OR')}
              </button>
            )}
            <RuleRow
              rule={rule}
              scope={scope}
              verdicts={verdicts}
              fresh={rule.key === fresh}
              onChange={(changed) => replace(rule, changed)}
              onRemove={() => remove(rule)}
            />
          </li>
        ))}
      </ul>
      <div class="adders" ref={adders}>
        <Dropdown
          label={adding}
          class="button quiet"
          face={
            <>
              <Icon name="plus" />
              {adding}
            </>
          }
        >
          {(close) => (
            <SubjectList
              scope={scope}
              onPick={(rule) => {
                close()
                add(rule)
              }}
            />
          )}
        </Dropdown>
        {scope.logs && (
          <>
            <Button tone="quiet" icon="group" onClick={() => add(newGroup([], other))}>
              {t('Add group')}
            </Button>
            <Button tone="quiet" icon="exclude" onClick={addExclusion}>
              {t('Add exclusion')}
            </Button>
          </>
        )}
      </div>
    </div>
  )
}

interface RowProps extends Pick<Props, 'scope' | 'verdicts'> {
  rule: Rule
  fresh: boolean
  onChange: (rule: Rule) => void
  onRemove: () => void
}

function RuleRow({ rule, scope, verdicts, fresh, onChange, onRemove }: RowProps) {
  const finished = toTree(rule) !== undefined
  const verdict = finished ? verdicts?.get(rule.key) : undefined
  const problem = rule.kind === 'group' ? undefined : verdict?.problem
  const columns = rule.kind === 'behaviour' && scope.logs?.find((log) => log.name === rule.log)?.columns
  return (
    <div class={`rule ${rule.kind}-rule ${rule.exclude ? 'excluded' : ''} ${problem ? 'wrong' : ''}`}>
      <div class="line">
        <div class="controls">
          {rule.exclude && <span class="badge failed">{t('Exclude')}</span>}
          {rule.kind === 'group' ? (
            <span class="muted">
              {rule.join === 'AND' ? t('Those that meet all of these') : t('Those that meet any of these')}
            </span>
          ) : rule.kind === 'text' ? (
            <>
              <Icon name="code" />
              <textarea
                class="code"
                rows={1}
                spellcheck={false}
                aria-label={t('Text rule')}
                placeholder="spend / orders > 150"
                value={rule.text}
                onInput={(event) => onChange({ ...rule, text: event.currentTarget.value })}
              />
            </>
          ) : (
            <SubjectPicker rule={rule} scope={scope} onPick={(picked) => onChange({ ...picked, exclude: rule.exclude })} />
          )}
          {rule.kind === 'field' && <FieldControls rule={rule} fresh={fresh} onChange={onChange} />}
          {rule.kind === 'behaviour' && columns && <BehaviourControls rule={rule} columns={columns} onChange={onChange} />}
        </div>
        {finished ? (
          <span class="rule-count" title={t('Users who meet this rule alone')}>
            {verdict?.count !== undefined && (rule.exclude ? t('leaves {n}', { n: verdict.count }) : count(verdict.count))}
          </span>
        ) : (
          <span class="rule-count unfinished" title={t('This rule is ignored until it is filled in.')}>
            {t('Unfinished')}
          </span>
        )}
        <IconButton
          icon="exclude"
          label={t('Exclude')}
          pressed={rule.exclude}
          onClick={() => onChange({ ...rule, exclude: !rule.exclude })}
        />
        <IconButton icon="close" label={t('Remove')} onClick={onRemove} />
      </div>
      {problem && <p class="mistake">{problem.detail.replace(/ \(at position \d+\)$/, '')}</p>}
      {rule.kind === 'group' && <GroupEditor group={rule} scope={scope} verdicts={verdicts} onChange={onChange} />}
      {rule.kind === 'behaviour' && columns && (
        <GroupEditor group={rule.filter} scope={{ fields: columns }} onChange={(filter) => onChange({ ...rule, filter })} />
      )}
    </div>
  )
}
