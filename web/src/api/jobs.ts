import { call, Failure } from './client'
import type { Job } from './types'

/** Follows a job to its end. One that fails or is cancelled throws its error. */
export async function follow(job: Job, onProgress: (job: Job) => void = () => {}): Promise<Job> {
  while (job.state === 'running') {
    onProgress(job)
    job = await call('GET /v1/jobs/{id}', { id: job.id, wait: 0.25 })
  }
  if (job.error) throw new Failure(job.error)
  return job
}
