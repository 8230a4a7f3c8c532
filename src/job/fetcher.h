/* Fetches a query's rows on a thread of its own, a few batches ahead of whoever writes them. */
#pragma once

#include "db/db.h"

typedef struct Fetcher Fetcher;

/* The connection is the fetcher's until it is stopped. */
Fetcher *fetcher_start(Db *db, const DbQuery *query);
/* Gives back the previous batch. `*rows` is NULL if the next has not come by `deadline`. */
bool fetcher_next(Fetcher *fetcher, double deadline, const DbRows **rows, bool *is_last,
                  Error *error);
/* Cancels the query, if it still runs. */
void fetcher_stop(Fetcher *fetcher);
