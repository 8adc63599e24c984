#include "common/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "common/format.h"

void file_close(int *fd)
{
    int code = errno;
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
    errno = code;
}

bool file_read_at(int fd, void *bytes, size_t length, uint64_t offset)
{
    for (size_t done = 0; done < length;) {
        ssize_t got = pread(fd, (char *)bytes + done, length - done, (off_t)(offset + done));
        if (got == 0)
            errno = ENODATA;
        if (got > 0)
            done += (size_t)got;
        else if (errno != EINTR)
            return false;
    }
    return true;
}

bool file_write_at(int fd, const void *bytes, size_t length, uint64_t offset)
{
    for (size_t done = 0; done < length;) {
        ssize_t put = pwrite(fd, (const char *)bytes + done, length - done, (off_t)(offset + done));
        if (put >= 0)
            done += (size_t)put;
        else if (errno != EINTR)
            return false;
    }
    return true;
}

bool file_read_rest(int fd, size_t limit, struct text *text)
{
    char buffer[32768];
    while (text_length(text) < limit) {
        ssize_t got = read(fd, buffer, sizeof buffer);
        if (got == 0)
            break;
        if (got > 0)
            text_append_bytes(text, buffer, (size_t)got);
        else if (errno != EINTR)
            return false;
    }
    return true;
}

bool file_read_text(struct text *text, const char *format, ...)
{
    char path[PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path, sizeof path, format, arguments);
    va_end(arguments);
    AUTO_FD fd = open(path, O_RDONLY | O_CLOEXEC);
    return fd >= 0 && file_read_rest(fd, GIB, text);
}

/* O_PATH has no effect on what it opens. */
static int locate_within(int directory, const char *path, mode_t kind)
{
    struct open_how how = {.flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT};
    int handle = (int)syscall(SYS_openat2, directory, path, &how, sizeof how);
    if (handle < 0 && (errno == ENOSYS || errno == EPERM))
        handle = openat(directory, path + strspn(path, "/"), O_PATH | O_CLOEXEC);
    struct stat status;
    if (handle >= 0 && (fstat(handle, &status) != 0 || (status.st_mode & S_IFMT) != kind))
        file_close(&handle);
    return handle;
}

int file_open_within(int directory, const char *path)
{
    AUTO_FD handle = locate_within(directory, path, S_IFREG);
    if (handle < 0)
        return -1;
    char name[32];
    snprintf(name, sizeof name, "/proc/self/fd/%d", handle);
    return open(name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

int file_open_directory_within(int directory, const char *path)
{
    return locate_within(directory, path, S_IFDIR);
}

/* Signals are held while a temporary name exists. */
static sigset_t hold_signals(void)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    return before;
}

static void release_signals(const sigset_t *before)
{
    pthread_sigmask(SIG_SETMASK, before, NULL);
}

#define HOLD_SIGNALS __attribute__((unused)) CLEANUP(release_signals) sigset_t held = hold_signals()

static int create_temporary(const char *directory, struct text *name)
{
    text_printf(name, "%s/.pyheap-XXXXXX", directory);
    return mkostemp(name->bytes.items, O_CLOEXEC);
}

int file_open_unnamed(const char *directory)
{
    int fd = open(directory, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (fd >= 0 || (errno != EOPNOTSUPP && errno != EISDIR))
        return fd;
    HOLD_SIGNALS;
    AUTO_TEXT name = {0};
    fd = create_temporary(directory, &name);
    if (fd >= 0)
        unlink(text_string(&name));
    return fd;
}

bool file_is_on_disk(const char *directory)
{
    struct statfs system;
    return statfs(directory, &system) == 0 && system.f_type != TMPFS_MAGIC &&
           system.f_type != RAMFS_MAGIC;
}

bool file_can_create_in(const char *directory)
{
    AUTO_FD trial = directory != NULL ? file_open_unnamed(directory) : -1;
    return trial >= 0;
}

void file_start_path(struct text *path, const char *directory)
{
    text_printf(path, "%s%s", directory, string_ends_with(directory, "/") ? "" : "/");
}

void file_directory_of(const char *path, struct text *directory)
{
    const char *slash = strrchr(path, '/');
    if (slash == NULL)
        text_append(directory, ".");
    else
        text_append_bytes(directory, path, slash == path ? 1 : (size_t)(slash - path));
}

bool output_failed(const struct output *output, int code, struct error *error)
{
    if (code == EEXIST) {
        (void)error_set(error, "%s already exists", output->path);
        return error_remedy(error, "Choose another name, or replace it with --force.");
    }
    (void)error_system(error, code, "cannot write %s", output->path);
    if (code == ENOSPC || code == EDQUOT || code == EFBIG)
        return error_remedy(error, "Free some space, or write to a disk that has more.");
    return error_remedy(error, "Give a file name in a directory that exists and that you can "
                               "write to.");
}

bool output_open(struct output *output, const char *path, bool replace, struct error *error)
{
    *output = (struct output){.fd = -1, .path = path, .replace = replace};
    struct stat existing;
    if (lstat(path, &existing) == 0) {
        if (S_ISDIR(existing.st_mode))
            return output_failed(output, EISDIR, error);
        stat(path, &existing); /* a link such as /dev/stderr must not be replaced either */
        if (!S_ISREG(existing.st_mode) && !S_ISLNK(existing.st_mode) &&
            !S_ISDIR(existing.st_mode)) {
            (void)error_set(error, "%s is not a regular file", path);
            return error_remedy(error, "Give the name of an ordinary file.");
        }
        if (!replace)
            return output_failed(output, EEXIST, error);
    } else if (errno != ENOENT || *string_after_last(path, '/') == '\0') {
        return output_failed(output, errno, error);
    }
    file_directory_of(path, &output->directory);
    output->fd = file_open_unnamed(text_string(&output->directory));
    return output->fd >= 0 || output_failed(output, errno, error);
}

void file_give_to_sudo_user(int fd)
{
    const char *user = getenv("SUDO_UID");
    const char *group = getenv("SUDO_GID");
    uint64_t uid;
    uint64_t gid;
    if (geteuid() == 0 && user != NULL && group != NULL && parse_count(user, &uid) &&
        parse_count(group, &gid))
        (void)!fchown(fd, (uid_t)uid, (gid_t)gid); /* some file systems have no owners */
}

static bool link_unnamed(int fd, const char *path)
{
    char source[32];
    snprintf(source, sizeof source, "/proc/self/fd/%d", fd);
    return linkat(AT_FDCWD, source, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0 ||
           (errno != EEXIST && linkat(fd, "", AT_FDCWD, path, AT_EMPTY_PATH) == 0);
}

static bool copy_contents(int from, int to)
{
    off_t offset = 0;
    ssize_t sent;
    while ((sent = sendfile(to, from, &offset, GIB)) > 0)
        continue;
    file_give_to_sudo_user(to);
    return sent == 0 && fsync(to) == 0;
}

static bool rename_without_replacing(const char *from, const char *to)
{
    if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0)
        return true;
    return errno == EINVAL && link(from, to) == 0 && unlink(from) == 0;
}

/* linkat can neither replace a file nor name one on a file system without O_TMPFILE. */
static bool commit_by_renaming(const struct output *output)
{
    HOLD_SIGNALS;
    AUTO_TEXT name = {0};
    AUTO_FD copy = create_temporary(text_string(&output->directory), &name);
    if (copy < 0)
        return false;
    const char *temporary = text_string(&name);
    unlink(temporary);
    if (!link_unnamed(output->fd, temporary)) {
        file_close(&copy);
        copy = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
        if (copy < 0)
            return false;
        if (!copy_contents(output->fd, copy))
            goto failed;
    }
    if (output->replace ? rename(temporary, output->path) == 0
                        : rename_without_replacing(temporary, output->path))
        return true;
failed:;
    int code = errno;
    unlink(temporary);
    errno = code;
    return false;
}

bool output_name(struct output *output, struct error *error)
{
    file_give_to_sudo_user(output->fd);
    output->is_named =
        output->is_named || link_unnamed(output->fd, output->path) || commit_by_renaming(output);
    return output->is_named || output_failed(output, errno, error);
}

bool output_commit(struct output *output, struct error *error)
{
    if (fsync(output->fd) != 0)
        return output_failed(output, errno, error);
    if (!output_name(output, error))
        return false;
    AUTO_FD directory = open(text_string(&output->directory), O_RDONLY | O_CLOEXEC);
    if (directory >= 0)
        fsync(directory);
    return true;
}

void output_close(struct output *output)
{
    file_close(&output->fd);
    text_free(&output->directory);
}
