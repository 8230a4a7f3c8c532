#include "base/text.h"
#include "cli/cli.h"
#include "ui/complete.h"
#include "ui/console.h"

#include <malloc.h>

int main(int argc, char **argv)
{
    /* Or the blocks' buffers, as they grow, would leave a fifth of the memory in holes. */
    mallopt(M_MMAP_THRESHOLD, 1 << 20);
    mallopt(M_TRIM_THRESHOLD, 4 << 20);
    Arena arena = {0};
    const size_t count = argc > 0 ? (size_t)argc - 1 : 0;
    const char **words = ARENA_NEW(&arena, const char *, count);
    /* Anyone can read a process's arguments, and a detached job inherits them. */
    for (size_t i = 0; i < count; i++) {
        words[i] = arena_strdup(&arena, argv[i + 1]);
        strncpy(argv[i + 1], text_masked(&arena, words[i]), strlen(words[i]));
    }
    const ExitCode code =
        cli_main(words, count, (Host){.open_console = console_run, .complete = complete_for_shell});
    arena_free(&arena);
    return (int)code;
}
