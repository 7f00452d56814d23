import { useEffect } from 'preact/hooks'
import { useQuery } from '../api/useQuery'
import { useStore } from '../shell/store'
import { t } from '../text/language'
import { PageHeader } from '../ui/sections'
import { Generations } from './Generations'
import { Jobs } from './Jobs'
import { Loader } from './Loader'

export function DataPage() {
  const { can, refresh, timezone } = useStore()
  const jobs = useQuery('GET /v1/jobs', can('exporter') ? { limit: 20 } : null)
  const generations = useQuery('GET /v1/generations', {})
  const changed = () => [jobs.reload, generations.reload, refresh].forEach((reload) => reload())
  const running = jobs.data?.jobs?.some((job) => job.state === 'running')
  useEffect(() => {
    if (!running || jobs.loading) return undefined
    const timer = setTimeout(() => [jobs, generations].forEach((query) => query.reload()), 1000)
    return () => clearTimeout(timer)
  }, [running, jobs, generations])
  return (
    <>
      <PageHeader
        title={t('Data')}
        text={t('Each load makes a generation, which goes live at once or not at all. Days are cut in {zone}.', {
          zone: timezone,
        })}
      />
      {can('admin') && <Loader onLoaded={changed} />}
      <Generations query={generations} onChanged={changed} />
      {can('exporter') && <Jobs query={jobs} onChanged={changed} />}
    </>
  )
}
