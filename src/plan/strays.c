#include "plan/strays.h"

#include "base/utf8.h"
#include "plan/footers.h"

enum { MOST_HEADERS = 3 };

/* Files that have been joined repeat their header, and any byte-order mark before it. */
static bool find_headers(const Source *source, const Layout *layout, Stray *found, size_t *count,
                         Error *error)
{
    const LayoutChoice *choice = &layout->choice;
    Block block = {0};
    bool ok = layout_read_record(source, &choice->dialect, layout->header_at, &block, error);
    if (ok && block.record_count > 0) {
        const Span header = block_record_bytes(&block, 0);
        Buffer marked = {0};
        buffer_add_text(&marked, UTF8_BOM);
        buffer_add(&marked, header);
        found[(*count)++] = stray_of(STRAY_HEADER, header);
        found[(*count)++] = stray_of(STRAY_HEADER, buffer_span(&marked));
        buffer_free(&marked);
    }
    if (ok && choice->has_subheader &&
        (ok = layout_read_record(source, &choice->dialect, layout->data, &block, error)))
        found[(*count)++] = stray_of(STRAY_SUBHEADER, block_record_bytes(&block, 0));
    block_free(&block);
    return ok;
}

bool strays_find(const Source *source, const Layout *layout, bool with_footers, Waiter waiter,
                 Arena *arena, Strays *strays, Error *error)
{
    const LayoutChoice *choice = &layout->choice;
    if (choice->dialect.format != FORMAT_DELIMITED || choice->field_count < 2)
        return true;
    Stray found[FOOTERS_MOST + MOST_HEADERS];
    size_t count = 0;
    const bool ok = (!with_footers || footers_find(source, layout, waiter, found, &count, error)) &&
                    (!choice->header || find_headers(source, layout, found, &count, error));
    *strays = (Strays){memcpy(ARENA_NEW(arena, Stray, count), found, count * sizeof *found), count};
    return ok;
}
