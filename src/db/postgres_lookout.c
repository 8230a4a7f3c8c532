/* A connection that waits cannot say why. So after a while, a second one asks about it. */
#include "db/postgres.h"

#include "base/clock.h"

#include <poll.h>
#include <stdlib.h>

enum { MOST_PARAMETERS = 100, ANSWER_MILLISECONDS = 500 };

static const double question_seconds = 0.5;

static PGconn *connect_beside(PGconn *connection)
{
    const char *keys[MOST_PARAMETERS + 2] = {0};
    const char *values[MOST_PARAMETERS + 2] = {0};
    PQconninfoOption *options = memory_checked(PQconninfo(connection));
    size_t count = 0;
    for (; count < MOST_PARAMETERS && options[count].keyword; count++) {
        keys[count] = options[count].keyword;
        values[count] = options[count].val;
    }
    keys[count] = "connect_timeout";
    values[count] = "2"; /* the least that libpq takes; a stop waits for this */
    PGconn *beside = memory_checked(PQconnectdbParams(keys, values, false));
    PQconninfoFree(options);
    return beside;
}

static bool ask_if_blocked(PGconn *beside, int backend)
{
    char *sql = memory_printf("SELECT 1 FROM unnest(pg_blocking_pids(%d))", backend);
    bool ok = PQsendQuery(beside, sql);
    bool blocked = false;
    free(sql);
    while (ok) {
        struct pollfd wait = {PQsocket(beside), POLLIN, 0};
        if (PQisBusy(beside)) {
            ok = poll(&wait, 1, ANSWER_MILLISECONDS) > 0 && PQconsumeInput(beside);
        } else {
            PGresult *result = PQgetResult(beside);
            blocked |= PQntuples(result) > 0;
            ok = result != NULL;
            PQclear(result);
        }
    }
    return blocked;
}

void postgres_look_out(Lookout *lookout, PGconn *waiting)
{
    if (lookout->asked_at == 0)
        lookout->asked_at = clock_now() + question_seconds;
    if (clock_now() < lookout->asked_at + question_seconds)
        return;
    if (!lookout->connection)
        lookout->connection = connect_beside(waiting);
    lookout->blocked = ask_if_blocked(lookout->connection, PQbackendPID(waiting));
    lookout->asked_at = clock_now();
}
