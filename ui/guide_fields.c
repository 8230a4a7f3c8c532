#include "ui/guide_steps.h"

#include "plan/names.h"

#include <stdlib.h>

#define LEAVE_OUT "-"

static void add_places(Guide *guide, const char *names)
{
    Span cuts = span_of(guide->cuts);
    for (Span rest = span_of(names); cuts.length > 0;) {
        const Span name = span_cut(&rest, '\n');
        const Span cut = span_cut(&cuts, '\n');
        if (!span_is(name, LEAVE_OUT))
            guide_add_setting(guide, arena_printf(&guide->arena, "%.*s.at=%.*s", SPAN_ARGS(name),
                                                  SPAN_ARGS(cut)));
    }
}

static const char *numbered_names(Guide *guide, size_t count)
{
    const char *names = "";
    for (size_t i = 1; i <= count; i++)
        names = arena_printf(&guide->arena, "%scolumn_%zu\n", names, i);
    return names;
}

const char *guide_read_cuts(Guide *guide, const char *typed)
{
    const char *cuts = "";
    const long width = (long)strcspn(guide_list(guide, PREVIEW_TEXT, 0, "\n"), "\n");
    for (char *at = arena_strdup(&guide->arena, typed); is_digit(*at);) {
        const long first = strtol(at, &at, 10);
        long last = *at == '-' ? strtol(at + 1, &at, 10) : 0;
        at += strspn(at, " ,");
        last = last            ? last
               : is_digit(*at) ? strtol(at, NULL, 10) - 1
               : width > first ? width
                               : first;
        cuts = arena_printf(&guide->arena, "%s%ld-%ld\n", cuts, first, last);
    }
    return cuts;
}

bool guide_look_with_cuts(Guide *guide, bool with_target)
{
    const size_t count = guide->count;
    if (guide->cuts)
        add_places(guide, numbered_names(guide, guide_count_lines(guide->cuts)));
    const bool answered = guide_look(guide, with_target);
    guide->count = count;
    return answered;
}

/* One a line, and as many as `present` has, from which those that were not typed come. */
static const char *read_names(Guide *guide, const char *typed, const char *present)
{
    const char *names = "";
    Span own = span_of(typed);
    for (Span rest = span_of(present); rest.length > 0;) {
        own = span_from(own, strspn(own.data, " ,"));
        const Span name = span_head(own, strcspn(own.data, " ,"));
        const Span fallback = span_cut(&rest, '\n');
        own = span_from(own, name.length);
        names = arena_printf(&guide->arena, "%s%.*s\n", names,
                             SPAN_ARGS(name.length ? name : fallback));
    }
    return names;
}

static const char *suggested_cuts(Guide *guide)
{
    const char *cuts = "";
    Span lasts = span_of(guide_list(guide, PREVIEW_CUT, 1, "\n"));
    for (Span firsts = span_of(guide_list(guide, PREVIEW_CUT, 0, "\n")); firsts.length > 0;) {
        const Span first = span_cut(&firsts, '\n');
        const Span last = span_cut(&lasts, '\n');
        cuts =
            arena_printf(&guide->arena, "%s%.*s-%.*s\n", cuts, SPAN_ARGS(first), SPAN_ARGS(last));
    }
    return cuts;
}

static void complete_last_name(const Console *console, Completions *completions)
{
    const char *blank = strrchr(completions->typed, ' ');
    completions->typed = blank ? blank + 1 : completions->typed;
    guide_complete_choice(console, completions);
}

/* For fields that the source gives no names. */
static bool ask_names(Guide *guide, bool is_fixed)
{
    const char *columns = guide_list(guide, PREVIEW_VACANT, 0, "\n");
    const char *present =
        guide_list(guide, is_fixed ? PREVIEW_CUT : PREVIEW_COLUMN, is_fixed ? 2 : 0, "\n");
    const char *cuts = suggested_cuts(guide);
    present =
        is_fixed && guide_count_lines(columns) == guide_count_lines(present) ? columns : present;
    /* Names that the table lacks are of no use; its own are. */
    const bool lists_columns = columns[0] && present != columns;
    guide_offer_choices(guide, lists_columns ? "The table's columns:" : "As they stand:",
                        lists_columns ? columns : present);
    const char *answer =
        guide_ask(guide,
                  is_fixed ? "Name the columns in order, with spaces between; " LEAVE_OUT
                             " leaves a field out. Enter keeps these."
                           : "Name the columns in order, with spaces between. Enter keeps these.",
                  "names", NULL, columns[0] ? complete_last_name : NULL);
    if (!answer)
        return false;
    const char *names = read_names(guide, answer, present);
    const char *own = guide->cuts;
    guide->cuts = cuts;
    if (is_fixed)
        add_places(guide, names);
    guide->cuts = own;
    for (Span rest = span_of(names); !is_fixed && answer[0] && rest.length > 0;) {
        const Span name = span_cut(&rest, '\n');
        guide_add_setting(guide, arena_printf(&guide->arena, "%.*s.type=auto", SPAN_ARGS(name)));
    }
    return guide_look(guide, true);
}

static const char *nearest_column(Guide *guide, const char *field, const char *columns)
{
    Spelling spelling = {.typed = names_simplify(field, &guide->arena)};
    const char *holder = NULL;
    for (Span rest = span_of(columns); rest.length > 0;) {
        const char *column = arena_span(&guide->arena, span_cut(&rest, '\n')).data;
        text_offer_spelling(&spelling, column);
        if (strlen(column) > 2 && strlen(spelling.typed) > 2 &&
            (strcasestr(column, spelling.typed) || strcasestr(spelling.typed, column)))
            holder = holder ? holder : column;
    }
    return spelling.nearest ? spelling.nearest : holder ? holder : LEAVE_OUT;
}

static bool place_strays(Guide *guide)
{
    Span numbers = span_of(guide_list(guide, PREVIEW_STRAY, 0, "\n"));
    bool leaves_out = false;
    for (Span names = span_of(guide_list(guide, PREVIEW_STRAY, 1, "\n")); numbers.length > 0;) {
        const char *number = arena_span(&guide->arena, span_cut(&numbers, '\n')).data;
        const char *name = arena_span(&guide->arena, span_cut(&names, '\n')).data;
        const char *columns = guide_list(guide, PREVIEW_VACANT, 0, "\n");
        guide_offer_choices(guide, "Columns that have no field:", columns);
        const char *answer;
        do {
            answer = guide_ask(
                guide,
                arena_printf(&guide->arena,
                             "Field %s, \"%s\", matches no column. Which is it for? " LEAVE_OUT
                             " leaves it out.",
                             number, name),
                "column", nearest_column(guide, name, columns), guide_complete_choice);
            if (!answer)
                return false;
            dialog_complain(guide->console, "the table has no free column %s", answer);
        } while (strcmp(answer, LEAVE_OUT) != 0 &&
                 !strcasestr(arena_printf(&guide->arena, "\n%s", columns),
                             arena_printf(&guide->arena, "\n%s\n", answer)));
        dialog_clear(guide->console);
        const bool is_plain = name[0] && !strpbrk(name, ",=\\") && name[strspn(name, "0123456789")];
        if (strcmp(answer, LEAVE_OUT) == 0)
            leaves_out = true;
        else if (!guide_try_setting(
                     guide,
                     arena_printf(&guide->arena, "%s.from=%s", answer, is_plain ? name : number),
                     true))
            return false;
    }
    return !leaves_out || guide_try_setting(guide, "extra_fields=ignore", true);
}

static bool has_setting(const Guide *guide, const char *setting)
{
    bool has = false;
    for (size_t i = 0; i < guide->count; i++)
        if (strncmp(guide->settings[i], setting, strcspn(setting, "=") + 1) == 0)
            has = strcmp(guide->settings[i], setting) == 0;
    return has;
}

GuideOutcome guide_settle_fields(Guide *guide)
{
    if (!guide_look_with_cuts(guide, true))
        return GO_BACK;
    const bool is_fixed = guide_found(guide, PREVIEW_CUT);
    const char *title = guide_found(guide, PREVIEW_TITLE);
    const bool is_new = title && span_starts_with(span_of(title), "into a new");
    if (((is_fixed || (is_new && has_setting(guide, "header=false"))) &&
         !ask_names(guide, is_fixed)) ||
        !place_strays(guide))
        return GO_BACK;
    guide->console->guide.heading = NULL;
    for (const char *problem; (problem = guide_found(guide, PREVIEW_PROBLEM));) {
        const char *answer = guide_ask(
            guide,
            "The table needs a setting. Or press Enter to go on, and see to it in the editor.",
            "setting", guide_setting_in(guide, problem), complete_setting);
        if (answer && !answer[0] && guide_found(guide, PREVIEW_FILE))
            break;
        if (!answer || (answer[0] && !guide_try_setting(guide, answer, true)))
            return GO_BACK;
    }
    return GO_ON;
}
