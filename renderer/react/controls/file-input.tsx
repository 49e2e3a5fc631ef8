import type { ReactNode, Ref } from 'react'

/** A hidden file chooser, which a button opens with `ref.current.click()`. The same file can be chosen twice running. */
export function FileInput({
  ref,
  onFiles,
}: {
  ref: Ref<HTMLInputElement>
  onFiles: (files: File[]) => void
}): ReactNode {
  return (
    <input
      ref={ref}
      type="file"
      multiple
      hidden
      onChange={({ target }) => {
        onFiles([...(target.files ?? [])])
        target.value = ''
      }}
    />
  )
}
