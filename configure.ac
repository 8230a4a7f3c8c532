AC_INIT([gantry], [0.1.0])
AC_CONFIG_SRCDIR([src/main.c])
AC_CONFIG_AUX_DIR([.autotools])
AC_CONFIG_HEADERS([config.h:.autotools/config.h.in])
AM_INIT_AUTOMAKE([foreign subdir-objects serial-tests -Wall])
AM_SILENT_RULES([yes])

: ${CFLAGS="-O3 -g"}
AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AC_SYS_LARGEFILE
AM_PROG_AR
AC_PROG_RANLIB

PKG_CHECK_MODULES([ENGINE], [sqlite3 >= 3.37 jansson >= 2.11 libxxhash >= 0.8
    libisal libzstd >= 1.4 liblzma])

dnl GANTRY_DRIVER(option, NAME, module): a driver that is built if its library is there.
AC_DEFUN([GANTRY_DRIVER], [
AC_ARG_WITH([$1], [AS_HELP_STRING([--without-$1], [leave out the driver that needs $3])])
AS_IF([test "$with_$1" != no], [PKG_CHECK_MODULES([$2], [$3], [with_$1=yes], [
    AS_IF([test "$with_$1" = yes], [AC_MSG_ERROR([--with-$1 needs $3])])
    AC_MSG_WARN([$3 is missing, so gantry will not load into $1])
    with_$1=no])])
AM_CONDITIONAL([WITH_$2], [test "$with_$1" = yes])
AS_IF([test "$with_$1" = yes], [AC_DEFINE([WITH_$2], [1], [Define if $1 is a target.])])
])
GANTRY_DRIVER([postgres], [POSTGRES], [libpq >= 12])
GANTRY_DRIVER([mariadb], [MARIADB], [libmariadb >= 3.1])

PKG_CHECK_MODULES([CONSOLE], [ncursesw libedit])
PKG_CHECK_MODULES([CMOCKA], [cmocka], [], [AC_MSG_WARN([without cmocka, make check cannot run])])
AC_SEARCH_LIBS([iniparser_load], [iniparser], [], [AC_MSG_ERROR([iniparser is needed])])
AC_SEARCH_LIBS([fmax], [m])
AC_SEARCH_LIBS([dlopen], [dl])
AC_SEARCH_LIBS([openpty], [util])

gantry_libs=$LIBS
LIBS="$LIBS $ENGINE_LIBS"
AC_CHECK_FUNCS([XXH3_128bits_update_dispatch])
LIBS=$gantry_libs

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make compiler warnings errors])])
AM_CONDITIONAL([WERROR], [test "$enable_werror" = yes])
AC_ARG_VAR([PYTHON], [Python 3.11 or later, for the tests and the benchmark])
AC_PATH_PROG([PYTHON], [python3], [python3])

AC_CONFIG_FILES([Makefile share/gantry.pc])
AC_OUTPUT
