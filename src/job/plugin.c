#include "job/plugin.h"

#include "base/path.h"
#include "base/utf8.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

enum { SIGNAL_STACK_BYTES = 64 * 1024 };

static const struct {
    int number;
    const char *words;
} crashes[] = {{SIGSEGV, "crashed (SIGSEGV)"}, {SIGBUS, "crashed (SIGBUS)"},
               {SIGFPE, "crashed (SIGFPE)"},   {SIGILL, "crashed (SIGILL)"},
               {SIGABRT, "crashed (SIGABRT)"}, {SIGTRAP, "crashed (SIGTRAP)"}};

/* Global, since a signal handler has no argument to find them by. */
static struct sigaction earlier[COUNT_OF(crashes)];
static _Thread_local const Plugin *entered;

void plugin_end_process(const RunFolder *folder, const char *blame, const char *words)
{
    char line[1024];
    char *message = stpcpy(line, "gantry: ");
    char *end = stpcpy(stpcpy(stpcpy(message, blame), words), "\n");
    folder_leave_last_words(folder, (Span){message, (size_t)(end - message)});
    (void)!write(STDERR_FILENO, line, (size_t)(end - line));
    _exit(EXIT_FAILED);
}

static void on_crash(int number)
{
    size_t i = 0;
    while (crashes[i].number != number)
        i++;
    if (entered)
        plugin_end_process(entered->folder, entered->blame, crashes[i].words);
    sigaction(number, &earlier[i], NULL);
    raise(number);
}

/* Or its exit(0) would pass for a finished load. */
static void on_exit_call(void)
{
    if (entered)
        plugin_end_process(entered->folder, entered->blame, "called exit");
}

static void watch_for_crashes(void)
{
    for (size_t i = 0; i < COUNT_OF(crashes); i++)
        sigaction(crashes[i].number,
                  &(struct sigaction){.sa_handler = on_crash, .sa_flags = SA_ONSTACK}, &earlier[i]);
    atexit(on_exit_call);
}

bool plugin_find(const char *path, Error *error)
{
    return access(path, R_OK) == 0 || error_refuse(error, "cannot read the plug-in %s: %m", path);
}

static void open_object(void *context)
{
    Plugin *plugin = context;
    void *object = dlopen(plugin->path, RTLD_NOW | RTLD_LOCAL);
    if (!object)
        plugin_escape(plugin, dlerror());
    const GantryTransform *hooks = plugin->hooks = dlsym(object, "gantry_transform");
    if (!hooks || (hooks->version == GANTRY_TRANSFORM_VERSION && !hooks->transform))
        plugin_escape(plugin, "it does not define gantry_transform with a transform function");
}

bool plugin_load(Plugin *plugin, const char *path, const RunFolder *folder, Arena *arena,
                 Error *error)
{
    static pthread_once_t watching = PTHREAD_ONCE_INIT;
    pthread_once(&watching, watch_for_crashes);
    /* In full, or dlopen would search the system's folders for it. */
    *plugin =
        (Plugin){.path = path_canonical(arena, path),
                 .folder = folder,
                 .blame = arena_printf(
                     arena, "the plug-in %.*s ",
                     SPAN_ARGS(utf8_head(span_of(text_escaped(arena, path_name(path))), 500))),
                 .signal_stack = arena_bytes(arena, SIGNAL_STACK_BYTES)};
    if (!plugin_call(plugin, open_object, plugin, error))
        return error_refuse(error, "%s", error->message);
    return plugin->hooks->version == GANTRY_TRANSFORM_VERSION ||
           error_refuse(error,
                        "%sis for interface version %d, and this gantry has version %d; compile "
                        "it again",
                        plugin->blame, plugin->hooks->version, GANTRY_TRANSFORM_VERSION);
}

static bool call_with_escape(Plugin *plugin, void (*call)(void *context), void *context)
{
    if (setjmp(plugin->escape) != 0)
        return false;
    call(context);
    return true;
}

bool plugin_call(Plugin *plugin, void (*call)(void *context), void *context, Error *error)
{
    /* A stack of its own lets the handler run after endless recursion. */
    stack_t usual;
    sigaltstack(&(stack_t){.ss_sp = plugin->signal_stack, .ss_size = SIGNAL_STACK_BYTES}, &usual);
    entered = plugin;
    const bool ok = call_with_escape(plugin, call, context);
    entered = NULL;
    sigaltstack(&usual, NULL);
    if (!ok)
        *error = plugin->failure;
    return ok;
}

void plugin_escape(Plugin *plugin, const char *reason)
{
    error_format(&plugin->failure, EXIT_FAILED, "%sfailed: %s", plugin->blame, reason);
    longjmp(plugin->escape, 1);
}
