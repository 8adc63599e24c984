/* Places in the header of an SQLite file, whose numbers are big-endian. */
#ifndef SCHEMA_SQLITE_HEADER_H
#define SCHEMA_SQLITE_HEADER_H

enum {
    HEADER_PAGE_SIZE = 16,
    HEADER_JOURNAL = 18,
    HEADER_PAGE_COUNT = 28,
    HEADER_USER_VERSION = 60,
    HEADER_APPLICATION_ID = 68,
    HEADER_LENGTH = 100,
};

#endif
