/* From a URL to a session whose settings do not depend on the server's. */
#include "db/maria.h"

#include <ctype.h>
#include <errmsg.h>
#include <mysqld_error.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

enum { CONNECT_SECONDS = 10 };

typedef enum {
    KEY_SOCKET,
    KEY_SSL_MODE,
    KEY_SSL_CA,
    KEY_SSL_CERT,
    KEY_SSL_KEY,
    KEY_ZONE,
    KEY_COUNT
} Key;

static const char *const key_names[KEY_COUNT] = {"socket",   "ssl-mode", "ssl-ca",
                                                 "ssl-cert", "ssl-key",  "time_zone"};

typedef enum { TLS_DISABLED, TLS_PREFERRED, TLS_REQUIRED, TLS_VERIFY_IDENTITY, TLS_COUNT } Tls;

/* NULL leaves a part to the library's option files and variables. */
typedef struct {
    const char *user, *password, *host, *database, *values[KEY_COUNT];
    unsigned port;
    Tls tls;
} Address;

static const char *decoded(Span text, Arena *arena)
{
    char *start = arena_zeroed(arena, text.length + 1);
    char *end = start;
    for (size_t i = 0; i < text.length; i++) {
        const bool is_code = text.data[i] == '%' && i + 2 < text.length &&
                             isxdigit((unsigned char)text.data[i + 1]) &&
                             isxdigit((unsigned char)text.data[i + 2]);
        *end++ =
            (char)(is_code ? strtol((char[]){text.data[i + 1], text.data[i + 2], '\0'}, NULL, 16)
                           : text.data[i]);
        i += is_code ? 2 : 0;
    }
    return start[0] ? start : NULL;
}

static bool read_keys(Span rest, Arena *arena, Address *address)
{
    static const char *const modes[TLS_COUNT] = {"disabled", "preferred", "required",
                                                 "verify_identity"};
    while (rest.length > 0) {
        Span value = span_cut(&rest, '&');
        const Span name = span_cut(&value, '=');
        Key key = 0;
        while (key < KEY_COUNT && !span_is(name, key_names[key]))
            key++;
        if (key == KEY_COUNT)
            return false;
        address->values[key] = decoded(value, arena);
    }
    const char *mode = address->values[KEY_SSL_MODE];
    if (!mode)
        mode = modes[address->values[KEY_SSL_CA] ? TLS_VERIFY_IDENTITY : TLS_PREFERRED];
    while (address->tls < TLS_COUNT && strcasecmp(mode, modes[address->tls]) != 0)
        address->tls++;
    return address->tls < TLS_COUNT;
}

static bool read_url(const char *url, Arena *arena, Address *address, Error *error)
{
    Span keys = span_of(strstr(url, "://") + 3);
    Span path = span_cut(&keys, '?');
    Span host = span_cut(&path, '/');
    Span login = memchr(host.data, '@', host.length) ? span_cut(&host, '@') : span_of("");
    *address =
        (Address){.user = decoded(span_cut(&login, ':'), arena), .database = decoded(path, arena)};
    address->password = decoded(login, arena);
    const bool is_bracketed = span_starts_with(host, "[");
    const bool has_stray_sign =
        memchr(host.data, '@', host.length) || memchr(path.data, '@', path.length);
    address->host =
        decoded(span_from(span_cut(&host, is_bracketed ? ']' : ':'), is_bracketed), arena);
    char *end;
    const char *port = arena_span(arena, span_from(host, is_bracketed && host.length > 0)).data;
    address->port = (unsigned)MIN(strtoul(port, &end, 10), UINT16_MAX + 1);
    /* No part of it is quoted, since a mistake may have moved a piece of the password anywhere. */
    if (has_stray_sign || *end || address->port > UINT16_MAX || !read_keys(keys, arena, address))
        return error_refuse(
            error, "the target is not like mysql://user@host:port/database?KEY=VALUE, with "
                   "the keys socket, time_zone, ssl-ca, ssl-cert, ssl-key and ssl-mode "
                   "(disabled, preferred, required or verify_identity). In a password, "
                   "write %%, @, / and ? as %%25, %%40, %%2F and %%3F");
    if (address->host && address->host[0] == '/') {
        address->values[KEY_SOCKET] = address->host;
        address->host = "localhost";
    }
    return true;
}

/* The server may ask for any file, at any time. These answer without ever opening one. */
static int open_offer(void **handle, const char *name, void *offered)
{
    (void)name;
    *handle = offered;
    return !offered || ((const Span *)offered)->length == 0;
}

static int read_offer(void *handle, char *buffer, unsigned size)
{
    Span *offered = handle;
    const Span piece = span_head(*offered, size);
    memcpy(buffer, piece.data, piece.length);
    *offered = span_from(*offered, piece.length);
    return (int)piece.length;
}

static void close_offer(void *handle)
{
    (void)handle;
}

static int explain_offer(void *handle, char *message, unsigned size)
{
    (void)handle;
    snprintf(message, size, "gantry gives the server no files");
    return CR_UNKNOWN_ERROR;
}

static void start_library(void)
{
    mysql_library_init(0, NULL, NULL);
}

static void set_options(MYSQL *connection, const Address *address, unsigned timeout_seconds)
{
    const bool is_local =
        address->values[KEY_SOCKET] || !address->host || strcmp(address->host, "localhost") == 0;
    mysql_options(connection, MYSQL_READ_DEFAULT_GROUP, "gantry");
    mysql_options(connection, MYSQL_OPT_CONNECT_TIMEOUT, &timeout_seconds);
    mysql_options(connection, MYSQL_OPT_LOCAL_INFILE, &(unsigned){1});
    mysql_options(connection, MYSQL_OPT_MAX_ALLOWED_PACKET, &(size_t){1 << 30});
    mysql_options(connection, MYSQL_SET_CHARSET_NAME, "utf8mb4");
    mysql_options(connection, MYSQL_OPT_SSL_CA, address->values[KEY_SSL_CA]);
    mysql_options(connection, MYSQL_OPT_SSL_CERT, address->values[KEY_SSL_CERT]);
    mysql_options(connection, MYSQL_OPT_SSL_KEY, address->values[KEY_SSL_KEY]);
    mysql_options(connection, MYSQL_OPT_SSL_ENFORCE,
                  &(my_bool){(my_bool)(address->tls > (is_local ? TLS_PREFERRED : TLS_DISABLED))});
    mysql_options(connection, MYSQL_OPT_SSL_VERIFY_SERVER_CERT,
                  &(my_bool){(my_bool)(address->tls == TLS_VERIFY_IDENTITY)});
    /* The library would take localhost for its socket, whatever the port. */
    if (address->port && !address->values[KEY_SOCKET])
        mysql_options(connection, MYSQL_OPT_PROTOCOL, &(unsigned){MYSQL_PROTOCOL_TCP});
}

static bool connect_to(MYSQL *connection, const Address *address, Arena *arena, Error *error)
{
    const char *zone = address->values[KEY_ZONE];
    bool ok =
        mysql_real_connect(connection, address->host, address->user, address->password,
                           address->database, address->port, address->values[KEY_SOCKET],
                           CLIENT_FOUND_ROWS | CLIENT_MULTI_STATEMENTS | CLIENT_MULTI_RESULTS);
    /* An option file may have asked for these. A new connection would be in no transaction. */
    mysql_options(connection, MYSQL_OPT_RECONNECT, &(my_bool){false});
    if (ok && address->tls >= TLS_REQUIRED && !mysql_get_ssl_cipher(connection))
        return error_refuse(error, "ssl-mode asks for TLS, and the server does not offer it");
    ok = ok && mysql_set_character_set(connection, "utf8mb4") == 0;
    if (ok && zone) {
        char *escaped = arena_bytes(arena, 2 * strlen(zone) + 1);
        mysql_real_escape_string(connection, escaped, zone, strlen(zone));
        ok = mysql_query(connection,
                         arena_printf(arena, "SET time_zone = '%s'",
                                      strcasecmp(zone, "UTC") == 0 ? "+00:00" : escaped)) == 0;
    }
    if (ok)
        return true;
    error_fail(error, "%s", mysql_error(connection));
    error->transient = true;
    return false;
}

MYSQL *maria_open(const char *url, Span *offered, unsigned timeout_seconds, Error *error)
{
    static pthread_once_t started = PTHREAD_ONCE_INIT;
    pthread_once(&started, start_library);
    Arena arena = {0};
    Address address;
    MYSQL *connection = NULL;
    if (read_url(url, &arena, &address, error)) {
        connection = memory_checked(mysql_init(NULL));
        set_options(connection, &address, timeout_seconds);
        mysql_set_local_infile_handler(connection, open_offer, read_offer, close_offer,
                                       explain_offer, offered);
    }
    if (connection && !connect_to(connection, &address, &arena, error)) {
        mysql_close(connection);
        connection = NULL;
    }
    arena_free(&arena);
    return connection;
}

static bool start_session(Maria *db, DbAccess access, Error *error)
{
    /* A lock or a pause may last. The messages are taken apart, so their language is fixed. */
    static const char settings[] =
        "SET sql_mode = " MARIA_SQL_MODE ", autocommit = 1, foreign_key_checks = 1,"
        " unique_checks = 1, sql_notes = 1, sql_safe_updates = 0, sql_select_limit = "
        "18446744073709551615,"
        " completion_type = 0, lc_messages = 'en_US',"
        " innodb_lock_wait_timeout = 31536000, lock_wait_timeout = 31536000,"
        " wait_timeout = 2147483, net_write_timeout = 2147483;"
        " SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED";
    static const char facts_sql[] =
        "SELECT concat(@@hostname, ':', @@datadir), @@max_allowed_packet, @@local_infile,"
        " IF(@@time_zone = 'SYSTEM', @@system_time_zone, @@time_zone) IN ('UTC', '+00:00', "
        "'Etc/UTC')";
    DbResult facts;
    if (!maria_run(db, settings, error) ||
        (access != DB_WRITE && !maria_run(db, "SET SESSION TRANSACTION READ ONLY", error)) ||
        !maria_driver.query(&db->base, facts_sql, NULL, &db->arena, &facts, error))
        return false;
    db->base.identity = db_cell(&facts, 0, 0);
    db->most_bytes = strtoull(db_cell(&facts, 0, 1), NULL, 10);
    db->can_load_data = db_cell(&facts, 0, 2)[0] == '1';
    db->in_utc = db_cell(&facts, 0, 3)[0] == '1';
    return true;
}

Db *maria_connect(const char *url, DbAccess access, Error *error)
{
    Maria *db = memory_zeroed(1, sizeof *db);
    db->base.driver = &maria_driver;
    db->url = arena_strdup(&db->arena, url);
    db->connection = maria_open(url, &db->offered, CONNECT_SECONDS, error);
    if (db->connection) {
        db->can_bulk = db->is_mariadb = mariadb_connection(db->connection);
        db->watch = maria_watch_start(db);
        if (start_session(db, access, error))
            return &db->base;
    }
    db_close(&db->base);
    return NULL;
}
