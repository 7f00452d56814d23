import { readReply, unreachable } from './client'
import { token } from './token'
import type { Schemas } from './types'

/** Uploads a file and returns the source that stands for it. Unlike fetch, XMLHttpRequest reports its progress. */
export async function upload(file: File, onProgress: (share: number) => void = () => {}): Promise<string> {
  const request = new XMLHttpRequest()
  await new Promise((resolve, reject) => {
    request.open('POST', `/v1/uploads?name=${encodeURIComponent(file.name)}`)
    request.setRequestHeader('Authorization', `Bearer ${token.value}`)
    request.upload.onprogress = (event) => onProgress(event.loaded / event.total)
    request.onload = resolve
    request.onerror = () => reject(unreachable())
    request.send(file)
  })
  return (readReply(request.status, request.responseText) as Schemas['UploadReply']).source
}
