/* Whole-file reads and writes. On failure, errno says why. */
#pragma once

#include "base/buffer.h"

/* Fails with EFBIG past `limit` bytes. */
bool file_read_fd(int fd, size_t limit, Buffer *content);
bool file_read(const char *path, size_t limit, Buffer *content);
bool file_write_fd(int fd, Span bytes);
/* Readers see the old content or the new, and only the owner may read it. */
bool file_replace(const char *path, Span bytes, bool durable);
/* The same for a user's file, which keeps its mode and any link to it. `mode` is for a new one. */
bool file_save(const char *path, Span bytes, unsigned mode);
/* Makes the file that is to replace `path`, with its owner and mode. Returns a descriptor, or -1.
 */
int file_open_draft(const char *draft, const char *path, unsigned mode);
/* Makes the names in a folder survive a power cut. */
bool file_sync_folder(const char *path);
