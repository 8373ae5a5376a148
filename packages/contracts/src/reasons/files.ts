/** Why a file is not stored, attached, read or deleted. */
export const FILES = {
  file_too_large: 'A file holds at most {size}. Split it, or compress it.',
  file_quota_reached:
    "Your files may hold {size} together, and this one does not fit. Delete some, or ask the hub's operator.",
  too_many_files: 'A tenant has at most {limit} files. Delete some.',
  too_many_attachments: 'One message or output names at most {limit} files. Put them in an archive.',
  file_not_readable: 'There is no file {file} that you may read. It may have expired or been deleted. Upload it again.',
  file_in_use: 'The file belongs to a task that is not settled yet. Delete it after that.',
  not_the_files_owner: 'Only the tenant that uploaded the file may delete it.',
  upload_cut: 'The upload stopped before its end, and nothing of it was kept. Send it again.',
  upload_idle: 'Nothing arrived for {seconds} seconds, so the upload was given up. Send it again.',
  files_not_shared:
    "This hub's processes do not share a store for files, so it takes none. Its operator has to give them all the same HUB_FILES_URL.",
  files_not_set_up: 'This hub has no place to write files. Its operator has to set HUB_FILES_URL.',
  file_store_away: 'The hub cannot use its store of files just now. Try again shortly.',
  file_bytes_missing: "The file is not in this process's store. The hub's operator has to check HUB_FILES_URL.",
  address_expired: 'This address is not valid, or has expired. Read the task again for a fresh one.',
} as const;
