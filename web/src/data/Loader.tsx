import { useState } from 'preact/hooks'
import { call } from '../api/client'
import { follow } from '../api/jobs'
import type { Schemas } from '../api/types'
import { upload } from '../api/upload'
import { useAction } from '../api/useAction'
import { t } from '../text/language'
import { Button } from '../ui/Button'
import { DropZone } from '../ui/DropZone'
import { Form } from '../ui/fields'
import { Meter } from '../ui/Meter'
import { Card } from '../ui/sections'
import { ProblemNotice } from '../ui/states'
import { toast } from '../ui/Toasts'
import { LoadOptions, type Options } from './LoadOptions'
import { LoadPreview } from './LoadPreview'

/** From a dropped file to a generation: upload, a dry run to check, and the load itself. */
export function Loader({ onLoaded }: { onLoaded: () => void }) {
  const [file, setFile] = useState<{ name: string; source?: string }>()
  const [options, setOptions] = useState<Options>({})
  const [checked, setChecked] = useState<{ options: Options; report?: Schemas['LoadReport'] }>()
  const [progress, setProgress] = useState<{ text: string; share: number; job?: string }>()
  const { busy, problem, run } = useAction()

  const runJob = async (text: string, request: Schemas['LoadRequest']) => {
    setProgress({ text, share: 0 })
    return (await follow(await call('POST /v1/loads', request), (job) => setProgress({ text, share: job.progress, job: job.id })))
      .report!
  }
  const check = async (source: string, chosen: Options) => {
    setOptions(chosen)
    setChecked({ options: chosen, report: await runJob(t('Reading the file'), { ...chosen, sources: [source], dry_run: true }) })
  }
  const take = async (dropped: File) => {
    setFile({ name: dropped.name })
    setChecked(undefined)
    setProgress({ text: t('Uploading'), share: 0 })
    const source = await upload(dropped, (share) => setProgress({ text: t('Uploading'), share }))
    setFile({ name: dropped.name, source })
    await check(source, {})
  }
  const load = async (source: string, stage: boolean) => {
    const report = await runJob(t('Loading'), { ...options, sources: [source], stage })
    toast(
      stage
        ? t('Staged. Switch to it when you are ready.')
        : t('Loaded {tags} tags for {users} users.', { tags: report.tags?.length ?? 0, users: report.users }),
    )
    setFile(undefined)
    onLoaded()
  }

  if (!file) {
    return (
      <DropZone
        title={t('Drop a file here, or click to choose one')}
        text={t('Parquet, CSV, Excel or JSON Lines. You check the tags before anything changes.')}
        onFile={(dropped) => run(() => take(dropped))}
      />
    )
  }
  const { source } = file
  const report = checked?.options === options ? checked.report : undefined
  return (
    <Card
      title={file.name}
      actions={
        <Button tone="quiet" disabled={busy} onClick={() => setFile(undefined)}>
          {t('Choose another file')}
        </Button>
      }
    >
      {source && (
        <div inert={busy}>
          <Form class="stack" onSubmit={() => run(() => check(source, options))}>
            {checked?.report && (
              <LoadPreview
                report={checked.report}
                onRetype={(type) => run(() => check(source, { ...options, types: withType(options.types ?? [], type) }))}
              />
            )}
            <LoadOptions
              options={options}
              idColumn={checked?.report?.id_column}
              failed={problem !== undefined}
              onChange={setOptions}
            />
            <ProblemNotice problem={problem} />
            <div class="row end">
              {report ? (
                <>
                  <Button
                    title={t('Build the generation, but leave the switch for later.')}
                    onClick={() => run(() => load(source, true))}
                  >
                    {t('Stage')}
                  </Button>
                  <Button tone="primary" onClick={() => run(() => load(source, false))}>
                    {t('Load and go live')}
                  </Button>
                </>
              ) : (
                <Button tone="primary" type="submit">
                  {t('Check again')}
                </Button>
              )}
            </div>
          </Form>
        </div>
      )}
      {!source && <ProblemNotice problem={problem} />}
      {busy && progress && (
        <div class="progress" role="status">
          <span>{progress.text}</span>
          <Meter share={progress.share} labelled />
          {/* The job's own end is reported by follow. */}
          <Button
            tone="quiet"
            disabled={!progress.job}
            onClick={() => void call('DELETE /v1/jobs/{id}', { id: progress.job! }).catch(() => {})}
          >
            {t('Cancel')}
          </Button>
        </div>
      )}
    </Card>
  )
}

/** Sets one COLUMN=TYPE among others. */
function withType(types: string[], type: string): string[] {
  const column = (setting: string) => setting.slice(0, setting.lastIndexOf('='))
  return [...types.filter((other) => column(other) !== column(type)), type]
}
