/* Linked into a copy of pyheapq, this reports SQLite's work. Each run of a statement adds a line to
 * the standard error: "counted", the steps of the virtual machine, the rows put into automatic
 * indexes, and the statement. */
#include <sqlite3.h>
#include <stdio.h>

#include "common/base.h"

static int report_run(unsigned event, void *context, void *statement, void *time)
{
    (void)event, (void)context, (void)time;
    if (sqlite3_stmt_readonly(statement))
        fprintf(stderr, "counted\t%d\t%d\t%s\n",
                sqlite3_stmt_status(statement, SQLITE_STMTSTATUS_VM_STEP, true),
                sqlite3_stmt_status(statement, SQLITE_STMTSTATUS_AUTOINDEX, true),
                sqlite3_sql(statement));
    return 0;
}

static int watch(sqlite3 *connection, char **message, const void *routines)
{
    (void)message, (void)routines;
    return sqlite3_trace_v2(connection, SQLITE_TRACE_PROFILE, report_run, NULL);
}

__attribute__((constructor)) static void watch_all(void)
{
    static char buffer[64 * KIB];
    (void)setvbuf(stderr, buffer, _IOFBF, sizeof buffer);
    sqlite3_auto_extension((void (*)(void))watch);
}
