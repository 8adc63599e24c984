/* Files: whole reads and writes, and output that appears complete or not at all. */
#ifndef COMMON_FILE_H
#define COMMON_FILE_H

#include "common/text.h"

/* Closes *fd if it is open, and sets it to -1. Keeps errno. */
void file_close(int *fd);
#define AUTO_FD CLEANUP(file_close) int

/* These return false, or -1, with errno set. */
bool file_read_at(int fd, void *bytes, size_t length, uint64_t offset);
bool file_write_at(int fd, const void *bytes, size_t length, uint64_t offset);
/* Appends the rest of the file to `text`, up to about `limit` bytes. */
bool file_read_rest(int fd, size_t limit, struct text *text);
/* The same for a small file of the kernel's, whose path is given as to printf. */
bool file_read_text(struct text *text, const char *format, ...) PRINTF_LIKE(2, 3);
/* Opens a regular file for reading, by a path that is not trusted: it never leads out of the
 * directory, and no device or FIFO is opened. */
int file_open_within(int directory, const char *path);
/* The same for a directory, to give to these two. */
int file_open_directory_within(int directory, const char *path);
/* A new file of mode 0600 that has no name, so that nothing is left however the program ends. */
int file_open_unnamed(const char *directory);

/* True if files in the directory take no memory of their own: it is not on tmpfs or ramfs. */
bool file_is_on_disk(const char *directory);
/* True if file_open_unnamed works there. False for NULL. */
bool file_can_create_in(const char *directory);
/* Appends a directory so that a name can follow. */
void file_start_path(struct text *path, const char *directory);
/* Appends the directory part of a path, or ".". */
void file_directory_of(const char *path, struct text *directory);

/* A file being written. It gets its name in output_commit. */
struct output {
    int fd;
    const char *path; /* borrowed */
    bool replace;
    bool is_named;
    struct text directory;
};

#define AUTO_OUTPUT CLEANUP(output_close) struct output
#define OUTPUT_CLOSED ((struct output){.fd = -1})

/* Fails if the file can't be written, or exists and `replace` is not set. */
bool output_open(struct output *output, const char *path, bool replace, struct error *error);
/* Sets the error for a write that failed with `code`, and returns false. */
bool output_failed(const struct output *output, int code, struct error *error);
/* Gives the file its name at once, so that it outlasts the program. It outlasts the machine only
 * after output_commit. */
bool output_name(struct output *output, struct error *error);
/* Syncs the file, gives it to the user who ran sudo if one did, and names it. */
bool output_commit(struct output *output, struct error *error);
void output_close(struct output *output);

/* Gives an open file or directory to the user who ran sudo, if one did. */
void file_give_to_sudo_user(int fd);

#endif
