/* Where a source's records and fields are, and which partition each record belongs to. */
#pragma once

#include "base/hash.h"
#include "control/settings.h"
#include "db/db.h"
#include "format/block.h"
#include "format/stray.h"
#include "io/source.h"
#include "plan/partition.h"

/* How the values of one field are written, as far as the data has shown. */
typedef struct {
    const char *date_format; /* NULL: as it is set; empty: ISO 8601, whatever the task's is */
    char decimal_mark, thousands_mark; /* 0: as it is set */
    /* These are not stored. */
    Type type; /* for a new table; else TYPE_AUTO */
    const char *note;
    bool is_in_doubt;
} FieldFormat;

/* What is set or detected. A load keeps it for life, so it is stored in the ledger. */
typedef struct {
    Dialect dialect;
    uint64_t skip; /* lines above the header or the first record */
    bool header;
    bool has_subheader; /* only on the way to `strays` */
    Strays strays;
    size_t field_count;
    bool lacks_first_name; /* as R writes a header above the names of its rows */
    size_t spare_fields;   /* empty ones after those, as a delimiter at each line's end makes */
    const FieldFormat *formats; /* one for each field, or NULL */
    Partitioning partitioning;
    NamedTypes plugin_table; /* the columns that fields go into, on their way to a plug-in */
    bool is_stored;          /* it came from the ledger, so nothing in it may change */
} LayoutChoice;

typedef struct {
    LayoutChoice choice;
    const char **names; /* of the fields; empty without a header */
    Span header;        /* as written, with any byte-order mark; what status files begin with */
    Position header_at;
    Position data; /* the first data record */
    Hash first_record;
    ProvenanceList provenance;
} Layout;

/* Changes in `dialect` what the task sets, but for the encoding. */
void layout_set_dialect(const TaskSettings *task, Arena *arena, Dialect *dialect);
/* The same with the encoding: that of a byte-order mark, or else the task's. */
bool layout_apply_settings(const TaskSettings *task, const Source *source, Arena *arena,
                           Dialect *dialect, Error *error);
bool layout_read(const LayoutChoice *choice, const Source *source, Arena *arena, Layout *layout,
                 Error *error);
bool layout_read_record(const Source *source, const Dialect *dialect, Position at, Block *block,
                        Error *error);
/* The position after `lines` lines and a byte-order mark. */
bool layout_skip(const Source *source, const Dialect *dialect, uint64_t lines, Position *position,
                 Error *error);

const char *layout_store(const LayoutChoice *choice, Arena *arena);
/* Equal for the sources whose records can share a status file. */
Hash layout_signature(const Layout *layout, Arena *arena);
bool layout_unpack(const char *stored, Arena *arena, LayoutChoice *choice);
/* The layout of a .ERR file whose records were read by the `stored` one. Settings may mend it. */
bool layout_for_rejects(const char *stored, const TaskSettings *task, const Source *source,
                        Arena *arena, LayoutChoice *choice, Error *error);
/* Refuses settings that contradict the stored layout. */
bool layout_restore(const char *stored, const TaskSettings *task, const Source *source,
                    Arena *arena, LayoutChoice *choice, Error *error);
const char *layout_describe(const LayoutChoice *choice, Arena *arena);
