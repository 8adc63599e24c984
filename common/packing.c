#include "common/packing.h"

#include <string.h>
#include <strings.h>

static const struct packing zstd = {"zstd", ".zst", "unzstd --long=31", .codec = CODEC_ZSTD};
static const struct packing gzip = {"gzip", ".gz", "gunzip", .codec = CODEC_GZIP};
static const struct packing lz4 = {"lz4", ".lz4", .command = "unlz4"};
static const struct packing xz = {"xz", ".xz", .command = "unxz"};
static const struct packing bzip2 = {"bzip2", ".bz2", .command = "bunzip2"};
static const struct packing zip = {"zip", ".zip", "unzip", .is_archive = true};
static const struct packing seven_zip = {"7z", ".7z", "7z x", .is_archive = true};
static const struct packing tar = {"tar", ".tar", "tar xf", .is_archive = true};

/* tar comes first, as it starts with a file's name, which can look like anything. */
static const struct signature {
    const struct packing *packing;
    const char *bytes;
    size_t offset;
} signatures[] = {
    {&tar, "ustar", 257},
    {&zstd, "\x28\xb5\x2f\xfd", 0},
    {&zstd, "\x2a\x4d\x18", 1}, /* a skippable frame, as pzstd puts before each of the others */
    {&gzip, "\x1f\x8b", 0},
    {&lz4, "\x04\x22\x4d\x18", 0},
    {&xz, "\xfd\x37\x7a\x58\x5a", 0},
    {&bzip2, "BZh", 0},
    {&zip, "PK\x03\x04", 0},
    {&seven_zip, "7z\xbc\xaf", 0},
};

const struct packing *packing_of_head(const uint8_t *head)
{
    for (const struct signature *at = signatures; at < signatures + COUNT_OF(signatures); at++)
        if (memcmp(head + at->offset, at->bytes, strlen(at->bytes)) == 0)
            return at->packing;
    return NULL;
}

static bool ends_with(const char *name, size_t length, const char *suffix)
{
    size_t wanted = strlen(suffix);
    return length >= wanted && strncasecmp(name + length - wanted, suffix, wanted) == 0;
}

const struct packing *packing_of_name(const char *name, size_t length)
{
    for (const struct signature *at = signatures; at < signatures + COUNT_OF(signatures); at++)
        if (ends_with(name, length, at->packing->suffix))
            return at->packing;
    return ends_with(name, length, ".tgz") ? &tar : NULL;
}

bool packing_names_archive(const char *name)
{
    const struct packing *packing = packing_of_name(name, strlen(name));
    if (packing != NULL && !packing->is_archive)
        packing = packing_of_name(name, strlen(name) - strlen(packing->suffix));
    return packing != NULL && packing->is_archive;
}
