/* The input is a core file, and also a program's ELF file. */
#include <stdio.h>
#include <sys/mman.h>

#include "dumper/capture/core.h"
#include "dumper/cpython/locate.h"
#include "dumper/target/symbols.h"
#include "tests/fuzz/fuzz.h"

static void find_symbols(const struct binary *binary)
{
    static const char *const names[] = {"_PyRuntime", ".PyRuntime"};
    uint64_t addresses[COUNT_OF(names)];
    symbols_find(binary, false, names, addresses, COUNT_OF(names));
}

/* Touches every page that the image promises, and saves it again. */
static void use_image(const struct image *image, const struct origin *origin)
{
    uint64_t sum = 0;
    vec_each (range, &image->data)
        for (uint64_t page = range->start; page < range->end; page += PAGE_BYTES)
            sum += image_word(image, page + PAGE_BYTES - 1);
    AUTO_OUTPUT output = {.fd = memfd_create("saved", MFD_CLOEXEC), .path = "saved"};
    struct error error;
    file_write_at(output.fd, &sum, sizeof sum, 0);
    core_write(image, origin, &output, &error);
}

static void read_core(const char *path)
{
    AUTO_CORE core = CORE_CLOSED;
    struct error error;
    struct budget budget = {.limit = 256 * MIB};
    if (!core_open(&core, path, "sysroot", &budget, &error))
        return;
    AUTO_TEXT lacking = {0};
    core_list_lacking(&core, path_is_named_python, &lacking);
    struct runtime runtime;
    runtime_locate(&core.source, &runtime, &error);
    CLEANUP(image_free) struct image image = {0};
    AUTO_ORIGIN origin = {0};
    if (core_load(&core, &budget, &image, &origin, &error))
        use_image(&image, &origin);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FD fd = memfd_create("input", MFD_CLOEXEC);
    require(file_write_at(fd, data, size, 0), NULL);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    read_core(path);
    find_symbols(&(struct binary){.fd = fd});
    return 0;
}
