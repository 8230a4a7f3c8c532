#pragma once

/* cmocka.h needs these first. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

int test_control(void);
int test_convert(void);
int test_journal(void);
int test_limit(void);
int test_pacer(void);
int test_scan(void);
int test_text(void);
