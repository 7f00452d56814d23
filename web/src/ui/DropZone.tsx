import { useState } from 'preact/hooks'
import { Icon } from './Icon'

export function DropZone({ title, text, onFile }: { title: string; text: string; onFile: (file: File) => void }) {
  const [over, setOver] = useState(false)
  const take = (files?: FileList | null) => files?.[0] && onFile(files[0])
  return (
    <label
      class={over ? 'drop-zone over' : 'drop-zone'}
      onDragOver={(event) => {
        event.preventDefault()
        setOver(true)
      }}
      onDragLeave={() => setOver(false)}
      onDrop={(event) => {
        event.preventDefault()
        setOver(false)
        take(event.dataTransfer?.files)
      }}
    >
      <Icon name="upload" />
      <strong>{title}</strong>
      <span class="muted">{text}</span>
      <input
        type="file"
        class="unseen"
        onChange={({ currentTarget: input }) => {
          take(input.files)
          input.value = ''
        }}
      />
    </label>
  )
}
