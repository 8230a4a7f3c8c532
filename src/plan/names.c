#include "plan/names.h"

#include "base/utf8.h"

#include <locale.h>
#include <pthread.h>
#include <search.h>
#include <wctype.h>

/* PostgreSQL cuts names at 63 bytes, and a repeated one needs room for its number. */
enum { LONGEST_COLUMN_NAME = 58 };

static locale_t unicode; /* set once, and never changed */

static void load_unicode(void)
{
    unicode = memory_checked(newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0));
}

static const char *fold(const char *name, const char *gap, Arena *arena)
{
    static pthread_once_t loaded = PTHREAD_ONCE_INIT;
    pthread_once(&loaded, load_unicode);
    Buffer out = {0};
    bool in_gap = false;
    for (Span rest = span_of(name); rest.length > 0;) {
        uint32_t character;
        const size_t length = utf8_decode(rest, &character);
        rest = span_from(rest, length ? length : 1);
        const bool accent = character >= 0x300 && character < 0x370;
        const bool kept = length > 0 && (accent || iswalnum_l(character, unicode));
        if (kept && in_gap && out.length > 0)
            buffer_add_text(&out, gap);
        if (kept)
            utf8_add(&out, towlower_l(character, unicode));
        in_gap = !kept;
    }
    return arena_adopt(arena, buffer_text(&out));
}

const char *names_simplify(const char *name, Arena *arena)
{
    return fold(name, "_", arena);
}

const char *names_squash(const char *name, Arena *arena)
{
    return fold(name, "", arena);
}

/* Returns the name's counter, which is 0 if the name is new. */
static size_t *uses_of(struct hsearch_data *taken, const char *name, Arena *arena)
{
    ENTRY *found;
    hsearch_r((ENTRY){arena_strdup(arena, name), ARENA_NEW(arena, size_t, 1)}, ENTER, &found,
              taken);
    return found->data;
}

/* False if the name was taken. */
static bool claim(struct hsearch_data *taken, const char *name, Arena *arena)
{
    size_t *uses = uses_of(taken, name, arena);
    const bool is_new = *uses == 0;
    *uses += is_new;
    return is_new;
}

const char **names_for_columns(const char *const *fields, size_t count, Arena *arena)
{
    struct hsearch_data taken = {0};
    memory_checked(hcreate_r(3 * count + 1, &taken) ? &taken : NULL);
    const char **names = ARENA_NEW(arena, const char *, count);
    bool *repeated = ARENA_NEW(arena, bool, count);
    /* Written names come first, so that a made-up size_2 never takes the place of a real one. */
    for (size_t i = 0; i < count; i++) {
        const Span name = utf8_head(span_of(names_simplify(fields[i], arena)), LONGEST_COLUMN_NAME);
        names[i] = arena_copy(arena, name.data, name.length);
        repeated[i] = !claim(&taken, names[i], arena);
    }
    for (size_t i = 0; i < count; i++) {
        if (names[i][0] == '\0') {
            names[i] = arena_printf(arena, "column_%zu", i + 1);
            repeated[i] = !claim(&taken, names[i], arena);
        }
        for (const char *base = names[i]; repeated[i];
             repeated[i] = !claim(&taken, names[i], arena))
            names[i] = arena_printf(arena, "%s_%zu", base, ++*uses_of(&taken, base, arena));
    }
    hdestroy_r(&taken);
    return names;
}
