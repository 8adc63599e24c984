#include "schema/read/directory.h"

#include <dirent.h>
#include <strings.h>

#include "common/file.h"
#include "common/packing.h"

void files_free(vec_files *files)
{
    vec_each (file, files)
        memory_free(*file);
    vec_free(files);
}

/* The length of a name without a suffix such as ".gz". */
static size_t unpacked_length(const char *name)
{
    const struct packing *packing = packing_of_name(name, strlen(name));
    return strlen(name) - (packing != NULL ? strlen(packing->suffix) : 0);
}

/* Also in a packing that can't be read: that is an error, rather than a gap in the series. */
static int is_snapshot_name(const struct dirent *entry)
{
    static const char suffix[] = ".db";
    const char *name = entry->d_name;
    size_t length = unpacked_length(name);
    return name[0] != '.' && length > strlen(suffix) &&
           strncasecmp(name + length - strlen(suffix), suffix, strlen(suffix)) == 0;
}

/* As for heap.db and heap.db.zst: zstd keeps the file that it packs. */
static bool are_one_snapshot(const char *a, const char *b)
{
    return unpacked_length(a) == unpacked_length(b) && memcmp(a, b, unpacked_length(a)) == 0;
}

bool directory_list(const char *path, vec_files *files)
{
    struct dirent **entries;
    int count = scandir(path, &entries, is_snapshot_name, versionsort);
    if (count < 0)
        return false;
    for (int i = 0; i < count; i++) {
        if (i > 0 && are_one_snapshot(entries[i - 1]->d_name, entries[i]->d_name))
            continue;
        AUTO_TEXT file = {0};
        file_start_path(&file, path);
        text_append(&file, entries[i]->d_name);
        vec_push(files, memory_copy_string(text_string(&file)));
    }
    for (int i = 0; i < count; i++)
        free(entries[i]);
    free(entries);
    return true;
}

bool sketches_add(vec_sketches *sketches, char *path, struct error *error)
{
    struct routes routes = {0};
    struct snapshot snapshot;
    bool ok = snapshot_open(&snapshot, path, &routes, error);
    if (ok) {
        vec_push(sketches, (struct snapshot){.path = path});
        facts_init(&vec_last(sketches)->facts);
        SWAP(vec_last(sketches)->facts, snapshot.facts);
    }
    snapshot_close(&snapshot);
    routes_free(&routes);
    return ok;
}

void sketches_free(vec_sketches *sketches)
{
    vec_each (sketch, sketches)
        facts_free(&sketch->facts);
    vec_free(sketches);
}
