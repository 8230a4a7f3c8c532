/* A control file that is being edited, and its copies on disk. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "ui/textbox.h"

#include <time.h>

typedef struct {
    char *path; /* NULL while none is open */
    Textbox box;
    Buffer saved; /* what the file held when it was last read or written */
    bool exists;
    struct timespec modified;
} Document;

/* A file that is missing starts empty. Sets `*recovered` if unsaved text of it had been kept. */
bool document_open(Document *document, const char *path, bool *recovered, Error *error);
bool document_is_modified(const Document *document);
/* Whether something else has written the file since. */
bool document_is_stale(Document *document);
/* Takes up the file's present content, as a step that can be undone. */
bool document_reread(Document *document, Error *error);
bool document_save(Document *document, Error *error);
/* Keeps any unsaved text in the state folder, without passwords; else drops what was kept. */
void document_keep_unsaved(const Document *document);
/* A file of which unsaved text has been kept, or NULL. */
const char *document_find_unsaved(Arena *arena);
void document_free(Document *document);
