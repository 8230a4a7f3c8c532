WARNINGS = -Wall -Wextra -Wconversion -Wshadow -Wformat=2 -Wstrict-prototypes \
	-Wmissing-prototypes -Wold-style-definition -Wcast-qual -Wwrite-strings -Wvla -Wundef
if WERROR
WARNINGS += -Werror
endif

AM_CPPFLAGS = -include config.h -I$(srcdir)/src -I$(srcdir) $(ENGINE_CFLAGS) $(POSTGRES_CFLAGS) \
	$(MARIADB_CFLAGS)
ARFLAGS = cr
AM_CFLAGS = -std=gnu11 -pthread $(WARNINGS)
LDADD = libgantry.a $(ENGINE_LIBS) $(POSTGRES_LIBS) $(MARIADB_LIBS)

bin_PROGRAMS = gantry
gantry_CPPFLAGS = $(AM_CPPFLAGS) $(CONSOLE_CFLAGS)
# Plug-ins see these, and no other name of the program.
gantry_LDFLAGS = -Wl,--export-dynamic-symbol='gantry_*'
gantry_LDADD = $(LDADD) $(CONSOLE_LIBS)
gantry_SOURCES = src/main.c \
	ui/action.c ui/action.h ui/child.c ui/child.h ui/command.c ui/command.h ui/complete.c \
	ui/complete.h ui/completions.c ui/completions.h ui/console.c ui/console.h \
	ui/correction.c ui/correction.h ui/detail.c ui/detail.h ui/dialog.c ui/dialog.h \
	ui/document.c ui/document.h ui/draw.c ui/draw.h ui/editor.c ui/editor.h \
	ui/editor_syntax.c ui/folder_files.c ui/folder_files.h ui/frame.c ui/frame.h ui/guide.c \
	ui/guide.h ui/guide_fields.c ui/guide_steps.h ui/guide_talk.c ui/help.c ui/help.h \
	ui/hints.c ui/hints.h ui/key.h ui/mend.c ui/mend.h ui/pager.c ui/pager.h ui/pane.c \
	ui/pane.h ui/preview.c ui/preview.h ui/preview_draw.c ui/preview_extract.c \
	ui/preview_put.c ui/preview_put.h ui/preview_work.c ui/reject_index.c ui/reject_index.h \
	ui/rejects.c ui/rejects.h ui/runs.c ui/runs.h ui/specimen_draw.c ui/specimen_draw.h \
	ui/state.h ui/steering.c ui/steering.h ui/textbox.c ui/textbox.h ui/textbox_draw.c \
	ui/textbox_keys.c ui/view_answer.c ui/view_correction.c ui/view_editor.c ui/view_guide.c \
	ui/view_jobs.c ui/view_log.c ui/view_record.c ui/view_rejects.c

noinst_LIBRARIES = libgantry.a
libgantry_a_SOURCES = \
	src/base/arena.c src/base/arena.h src/base/buffer.c src/base/buffer.h src/base/clock.c \
	src/base/clock.h src/base/error.c src/base/error.h src/base/file.c src/base/file.h \
	src/base/hash.c src/base/hash.h src/base/index.c src/base/index.h src/base/memory.c \
	src/base/memory.h src/base/path.c src/base/path.h src/base/process.c src/base/process.h \
	src/base/span.h src/base/text.c src/base/text.h src/base/thread.c src/base/thread.h \
	src/base/utf8.c src/base/utf8.h src/base/waiter.h src/format/block.c src/format/block.h \
	src/format/convert.c src/format/convert.h src/format/datetime.c src/format/datetime.h \
	src/format/datetime_format.c src/format/dialect.h src/format/encoding.c \
	src/format/encoding.h src/format/fault.h src/format/number.c src/format/number.h \
	src/format/number_format.c src/format/provenance_list.c src/format/provenance_list.h \
	src/format/reject.c src/format/reject.h src/format/scan.c src/format/scan.h \
	src/format/scan_exact.c src/format/scan_fast.c src/format/scan_fields.c \
	src/format/spell.c src/format/spell.h src/format/stray.h src/format/type.c \
	src/format/type.h src/format/value.h src/format/writer.c src/format/writer.h \
	src/format/writer_delimited.c src/format/writer_fixed.c src/format/writer_parts.h \
	src/format/writer_spell.c src/format/zone.c src/format/zone.h src/control/control_file.c \
	src/control/control_file.h src/control/diagnostics.c src/control/diagnostics.h \
	src/control/ini.c src/control/ini.h src/control/option.h src/control/option_parse.c \
	src/control/option_table.c src/control/setting_list.c src/control/setting_list.h \
	src/control/settings.c src/control/settings.h src/control/settings_finish.c \
	src/control/settings_instance.c src/control/writing.c src/control/writing.h \
	src/io/destination.c src/io/destination.h src/io/intake.c src/io/intake.h \
	src/io/packer.c src/io/packer.h src/io/reader.c src/io/reader.h src/io/source.c \
	src/io/source.h src/io/source_list.c src/io/source_list.h src/io/spool.c src/io/spool.h \
	src/io/syncer.c src/io/syncer.h src/io/transcoder.c src/io/transcoder.h \
	src/io/unpacker.c src/io/unpacker.h src/db/board.c src/db/board.h src/db/db.c \
	src/db/db.h src/db/db_names.c src/db/db_own.c src/db/ledger.c src/db/ledger.h \
	src/db/sqlite.c src/db/sqlite.h src/db/sqlite_describe.c src/db/sqlite_file.c \
	src/db/sqlite_read.c src/db/sqlite_rows.c src/db/sqlite_write.c src/plan/cuts.c \
	src/plan/cuts.h src/plan/detect.c src/plan/detect.h src/plan/detect_contrast.c \
	src/plan/detect_delimiter.c src/plan/detect_header.c src/plan/detect_quoting.c \
	src/plan/draft.c src/plan/draft.h src/plan/draft_text.c src/plan/draft_text.h \
	src/plan/evidence.c src/plan/evidence.h src/plan/extract_plan.c src/plan/extract_plan.h \
	src/plan/extract_query.c src/plan/figure.c src/plan/figure.h src/plan/footers.c \
	src/plan/footers.h src/plan/framing.c src/plan/framing.h src/plan/head.c src/plan/head.h \
	src/plan/keys.c src/plan/keys.h src/plan/layout.c src/plan/layout.h \
	src/plan/layout_store.c src/plan/match.c src/plan/match.h src/plan/names.c \
	src/plan/names.h src/plan/partition.c src/plan/partition.h src/plan/plan.c \
	src/plan/plan.h src/plan/plan_transform.c src/plan/plan_transform.h src/plan/resume.c \
	src/plan/resume.h src/plan/sample.c src/plan/sample.h src/plan/strays.c \
	src/plan/strays.h src/plan/study.c src/plan/study.h src/plan/tally.c src/plan/tally.h \
	src/plan/verdict.c src/plan/verdict.h src/run/channel.c src/run/channel.h \
	src/run/err_file.c src/run/err_file.h src/run/feed_note.c src/run/feed_note.h \
	src/run/folder.c src/run/folder.h src/run/journal.c src/run/journal.h \
	src/run/journal_reader.c src/run/journal_reader.h src/run/lineage.c src/run/lineage.h \
	src/run/load_state.c src/run/load_state.h src/run/status.c src/run/status.h \
	src/run/status_json.c src/run/verb.c src/run/verb.h src/job/array.c src/job/array.h \
	src/job/attempt.h src/job/batch.c src/job/batch.h src/job/check.c src/job/check.h \
	src/job/extract.c src/job/extract.h src/job/extract_check.c src/job/extract_files.c \
	src/job/extract_files.h src/job/feed.c src/job/feed.h src/job/feed_begin.c \
	src/job/fetcher.c src/job/fetcher.h src/job/follower.c src/job/follower.h \
	src/job/identity.c src/job/identity.h src/job/job.c src/job/job.h src/job/lane.c \
	src/job/lane.h src/job/limit.c src/job/limit.h src/job/load.c src/job/load.h \
	src/job/monitor.c src/job/monitor.h src/job/pacer.c src/job/pacer.h src/job/pass.c \
	src/job/pass.h src/job/pipeline.c src/job/pipeline.h src/job/plugin.c src/job/plugin.h \
	src/job/provenance.c src/job/provenance.h src/job/recovery.c src/job/recovery.h \
	src/job/reload.c src/job/reload.h src/job/retry.c src/job/retry.h src/job/scout.c \
	src/job/scout.h src/job/slice.c src/job/slice.h src/job/slurm.c src/job/slurm.h \
	src/job/status_files.c src/job/status_files.h src/job/status_output.c \
	src/job/status_output.h src/job/steer.c src/job/steer.h src/job/stream.c \
	src/job/stream.h src/job/studies.c src/job/studies.h src/job/survey.c src/job/survey.h \
	src/job/target.c src/job/target.h src/job/task.c src/job/task.h src/job/transform.c \
	src/job/transform.h src/job/transform_calls.c src/job/transform_output.c \
	src/job/transform_state.h src/cli/clear.c src/cli/cli.c src/cli/cli.h src/cli/demo.c \
	src/cli/init.c src/cli/launch.c src/cli/launch.h src/cli/orders.c src/cli/orders.h \
	src/cli/reload.c src/cli/report.c src/cli/report.h src/cli/resume.c src/cli/watch.c

postgres_sources = \
	src/db/postgres.c src/db/postgres.h src/db/postgres_arrays.c src/db/postgres_claim.c \
	src/db/postgres_decode.c src/db/postgres_describe.c src/db/postgres_encode.c \
	src/db/postgres_encoding.c src/db/postgres_lookout.c src/db/postgres_read.c \
	src/db/postgres_refusal.c src/db/postgres_sequences.c src/db/postgres_wait.c \
	src/db/postgres_write.c
mysql_sources = \
	src/db/maria.c src/db/maria.h src/db/maria_bulk.c src/db/maria_connect.c \
	src/db/maria_describe.c src/db/maria_encode.c src/db/maria_ids.c src/db/maria_read.c \
	src/db/maria_refusal.c src/db/maria_script.c src/db/maria_types.c src/db/maria_watch.c \
	src/db/maria_write.c
if WITH_POSTGRES
libgantry_a_SOURCES += $(postgres_sources)
endif
if WITH_MARIADB
libgantry_a_SOURCES += $(mysql_sources)
endif

dist_man_MANS = \
	man/gantry-console.7 man/gantry-performance.7 man/gantry-transform.3 man/gantry.1 \
	man/gantry.ini.5
dist_pkgdata_DATA = \
	share/extract.ini share/fixed-width.ini share/nightly.ini share/orders.ini \
	share/sales-feed.ini share/upsert.ini share/filter.c share/mask.c share/split.c

pkginclude_HEADERS = src/gantry/transform.h
pkgconfigdir = $(datadir)/pkgconfig
pkgconfig_DATA = share/gantry.pc

bashcompletiondir = $(datadir)/bash-completion/completions
dist_bashcompletion_DATA = share/gantry.bash
zshcompletiondir = $(datadir)/zsh/site-functions
dist_zshcompletion_DATA = share/_gantry

plugindir = $(pkglibdir)
plugin_DATA = share/filter.so share/mask.so share/split.so
check_DATA = tests/plugins/copy.so tests/plugins/probe.so
CLEANFILES = $(plugin_DATA) $(check_DATA)
$(plugin_DATA) $(check_DATA): src/gantry/transform.h
# The test plug-ins crash on purpose, so they are built without any sanitizer of CFLAGS.
.c.so:
	$(AM_V_CC)$(MKDIR_P) $(@D) && $(CC) $(WARNINGS) $(CFLAGS) -fno-sanitize=all -I$(srcdir)/src \
		-fPIC -shared $(LDFLAGS) -o $@ $<

check_PROGRAMS = tests/unit/run tests/bench/make_orders
tests_unit_run_CPPFLAGS = $(AM_CPPFLAGS) $(CMOCKA_CFLAGS)
tests_unit_run_LDADD = $(LDADD) $(CMOCKA_LIBS)
tests_unit_run_SOURCES = \
	tests/unit/main.c tests/unit/test_control.c tests/unit/test_convert.c \
	tests/unit/test_journal.c tests/unit/test_limit.c tests/unit/test_pacer.c \
	tests/unit/test_scan.c tests/unit/test_text.c tests/unit/unit.h

check-local: gantry $(check_PROGRAMS) $(plugin_DATA) $(check_DATA)
	$(PYTHON) -B $(srcdir)/tests/layers.py
	tests/unit/run
	$(PYTHON) -B $(srcdir)/tests/run.py $(abs_builddir)

.PHONY: soak
soak: gantry
	$(PYTHON) -B $(srcdir)/tests/soak.py $(abs_builddir) $(SOAK)

# For a build by clang with -fsanitize=fuzzer-no-link, as "./bootstrap fuzz" makes.
FUZZERS = fuzz-command_socket fuzz-control_file fuzz-converters fuzz-detection fuzz-scanner
FUZZ_SECONDS = 600
.PHONY: fuzz $(FUZZERS)
fuzz: $(FUZZERS)
$(FUZZERS): libgantry.a
	$(MKDIR_P) $@.corpus
	$(COMPILE) -fsanitize=fuzzer -o $@ $(srcdir)/tests/fuzz/$(@:fuzz-%=%).c $(LDADD) $(LIBS)
	./$@ -max_total_time=$(FUZZ_SECONDS) -timeout=20 -verbosity=0 -print_final_stats=1 \
		$@.corpus $(srcdir)/share

.PHONY: bench
bench: gantry tests/bench/make_orders tests/plugins/copy.so
	$(PYTHON) -B $(srcdir)/tests/bench/bench.py $(abs_builddir) $(BENCH)

EXTRA_DIST = bootstrap src/README \
	share/gantry.pc.in tests/bench/bench.py tests/bench/console.py tests/bench/extracts.py \
	tests/bench/forms.py tests/bench/limits.py tests/bench/maria_loads.py \
	tests/bench/pipe_loads.py tests/bench/postgres_loads.py tests/bench/rig.py \
	tests/bench/shapes.py tests/bench/sqlite_loads.py tests/cli/test_detection.py \
	tests/cli/test_examples.py tests/cli/test_extracts.py tests/cli/test_formats.py \
	tests/cli/test_jobs.py tests/cli/test_ledger.py tests/cli/test_limits.py \
	tests/cli/test_manual.py tests/cli/test_maria.py tests/cli/test_operations.py \
	tests/cli/test_pipes.py tests/cli/test_plugins.py tests/cli/test_postgres.py \
	tests/cli/test_records.py tests/cli/test_reload.py tests/cli/test_round_trip.py \
	tests/cli/test_steering.py tests/databases.py tests/fault/test_campaign.py \
	tests/fault/test_feed.py tests/fault/test_kill.py tests/fault/test_server.py \
	tests/fault/test_slurm.py tests/fuzz/command_socket.c tests/fuzz/control_file.c \
	tests/fuzz/converters.c tests/fuzz/detection.c tests/fuzz/fuzz.h tests/fuzz/scanner.c \
	tests/harness.py tests/layers.py tests/maria_server.py tests/pipes.py \
	tests/plugins/copy.c tests/plugins/probe.c tests/postgres_server.py tests/run.py \
	tests/screen/terminal.py tests/screen/test_console.py tests/screen/test_editor.py \
	tests/screen/test_guide.py tests/screen/test_rejects.py tests/screen/test_stories.py \
	tests/slurm_cluster.py tests/soak.py
