#include "unit.h"

#include "base/file.h"
#include "run/journal.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

/* Version 1, byte for byte: run folders on users' disks hold this. */
static const char stored[] = JOURNAL_MAGIC "\x1c\x09\x00\x02\x03\xac\x02\x07\x06"
                                           "\x01n\x03"
                                           "bad\x03ten\x01h\x07"
                                           "1,2,ten";

static const Reject sample = {
    .code = FAULT_SYNTAX,
    .partition = 2,
    .field = 3,
    .at = {300, 7},
    .length = 6,
    .column = {"n", 1},
    .reason = {"bad", 3},
    .value = {"ten", 3},
    .hint = {"h", 1},
    .bytes = {"1,2,ten", 7},
};

static void the_format_is_stable(void **state)
{
    (void)state;
    Buffer bytes = {0};
    buffer_add_text(&bytes, JOURNAL_MAGIC);
    journal_encode(&sample, &bytes);
    assert_int_equal(bytes.length, sizeof stored - 1);
    assert_memory_equal(bytes.data, stored, bytes.length);
    buffer_free(&bytes);
}

static void an_entry_is_read_only_once_it_is_whole(void **state)
{
    (void)state;
    char path[] = "/tmp/gantry-journal-XXXXXX";
    const int fd = mkstemp(path);
    assert_true(file_write_fd(fd, span_of(JOURNAL_MAGIC)));
    JournalScan reader;
    Span bytes;
    Reject entry;
    assert_true(journal_scan_open(&reader, path));
    unlink(path);
    for (size_t i = strlen(JOURNAL_MAGIC); i < sizeof stored - 1; i++) {
        assert_false(journal_scan(&reader, &entry, &bytes));
        assert_true(file_write_fd(fd, (Span){stored + i, 1}));
    }
    assert_true(journal_scan(&reader, &entry, &bytes));
    assert_int_equal(entry.at.offset, 300);
    assert_true(span_equal(entry.bytes, sample.bytes) && span_equal(entry.value, sample.value));
    /* A power cut can leave zeros. */
    assert_true(file_write_fd(fd, (Span){(char[64]){0}, 64}));
    assert_false(journal_scan(&reader, &entry, &bytes));
    journal_scan_close(&reader);
    close(fd);
}

/* Or another stream, finding room again, would commit rejects that no reader can reach. */
static void nothing_follows_a_torn_entry(void **state)
{
    (void)state;
    char path[] = "/tmp/gantry-journal-XXXXXX";
    close(mkstemp(path));
    Journal journal;
    uint64_t kept;
    Error error;
    assert_true(journal_open(&journal, path, NULL, NULL, &kept, &error));
    unlink(path);
    const Span entry = span_from((Span){stored, sizeof stored - 1}, strlen(JOURNAL_MAGIC));
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){sizeof stored - 5, usual.rlim_max});
    const bool fits = journal_append(&journal, entry, &error);
    setrlimit(RLIMIT_FSIZE, &usual);
    assert_false(fits);
    assert_false(journal_append(&journal, entry, &error));
    journal_close(&journal);
}

int test_journal(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_format_is_stable),
        cmocka_unit_test(an_entry_is_read_only_once_it_is_whole),
        cmocka_unit_test(nothing_follows_a_torn_entry),
    };
    return cmocka_run_group_tests_name("journal", tests, NULL, NULL);
}
