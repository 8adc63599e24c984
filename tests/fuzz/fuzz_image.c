/* The input overwrites words in the image of a real interpreter, which is then decoded, derived and
 * written as a dump would. Random bytes would never get past the search for the runtime. */
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "dumper/capture/core.h"
#include "dumper/pipeline/stages.h"
#include "tests/fuzz/fuzz.h"

struct base {
    struct core core;
    struct limits limits;
    struct budget budget;
    struct image image;
    struct origin origin;
    struct runtime runtime;
    vec_u64 words; /* the addresses of those that aren't 0 */
    vec_u64 roots; /* of those, the ones in the runtime's and the interpreter's own state */
};

struct change {
    uint8_t *at;
    uint64_t before;
};

static void load(struct base *base, const char *path)
{
    struct error error;
    base->budget.limit = GIB;
    limits_open(&base->limits, "", 0);
    require(core_open(&base->core, path, NULL, &(struct budget){0}, &error) &&
                runtime_locate(&base->core.source, &base->runtime, &error) &&
                core_load(&base->core, &base->budget, &base->image, &base->origin, &error),
            &error);
    struct image *image = &base->image;
    uint64_t runtime = base->runtime.address;
    uint64_t interpreter = image_word(image, runtime + base->runtime.layout.runtime_interpreters);
    vec_each (range, &image->data) {
        require(mprotect(image->view + image_offset(image, range->start), range->end - range->start,
                         PROT_READ | PROT_WRITE) == 0,
                NULL);
        for (uint64_t at = range->start; at < range->end; at += WORD) {
            if (image_word(image, at) == 0)
                continue;
            vec_push(&base->words, at);
            if (at - runtime < PAGE_BYTES || at - interpreter < 2 * PAGE_BYTES)
                vec_push(&base->roots, at);
        }
    }
}

static uint64_t pick(const vec_u64 *addresses, uint64_t number)
{
    return addresses->items[number % addresses->count];
}

/* What makes decoders go wrong: other objects, cycles, near misses, and huge counts. */
static uint64_t corrupt(const struct base *base, uint64_t address, uint64_t kind, uint64_t random)
{
    uint64_t before = image_word(&base->image, address);
    uint64_t small = random % 64;
    const uint64_t values[] = {
        0,
        small,
        -small,
        random,
        (uint64_t)1 << small,
        before ^ (uint64_t)1 << small,
        before + (small - 32) * WORD,
        address - small % 16 * WORD,
        image_word(&base->image, address + (small - 32) * WORD),
        image_word(&base->image, pick(&base->words, random)),
    };
    return values[kind % COUNT_OF(values)];
}

/* The image is lent to each dump, and stays the base's. */
static bool lend_image(struct input *input, struct budget *budget, struct error *error)
{
    (void)budget, (void)error;
    input->image = *(const struct image *)input->context;
    return true;
}

static void return_image(struct image *image)
{
    *image = (struct image){0};
}

static void note_stage(void *context, enum stage stage)
{
    *(enum stage *)context = stage;
}

static void dump(struct base *base, const struct dump_settings *settings)
{
    enum stage reached = STAGE_COPYING;
    struct dump_request request = {settings, "image.db",
                                   .listener = {.enter = note_stage, .context = &reached}};
    struct dump dump = {
        .request = &request,
        .input = {&base->core.source, base->runtime, .load = lend_image, .unload = return_image,
                  .context = &base->image, .origin = base->origin},
        .room = {&base->limits, .budget.limit = GIB},
    };
    struct error error;
    require(output_open(&dump.output, request.path, true, &error), &error);
    AUTO_DUMP_RESULT result = {0};
    /* A heap may be refused, but one that was read can be written. */
    require(stages_run(&dump, &result, &error) || reached < STAGE_WRITING, &error);
    output_close(&dump.output);
}

/* seeds.py makes base0.core, base1.core and so on, of different versions. */
static struct base *choose_base(uint64_t number)
{
    static struct base bases[8];
    static size_t count;
    for (bool first_call = count == 0; first_call && count < COUNT_OF(bases); count++) {
        static char paths[COUNT_OF(bases)][16];
        snprintf(paths[count], sizeof paths[count], "base%zu.core", count);
        if (access(paths[count], F_OK) != 0)
            break;
        load(&bases[count], paths[count]);
    }
    require(count > 0, NULL);
    return &bases[number % count];
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct choices choices = {data, size};
    struct base *base = choose_base(choose(&choices, 1));
    uint64_t mode = choose(&choices, 1);
    AUTO_VEC VEC(struct change) changes = {0};
    /* A heap has far more words than an input has bytes, so each choice makes a run of changes. */
    while (choices.left > 0) {
        uint64_t kind = choose(&choices, 1);
        uint64_t random = choose(&choices, 3);
        bool at_root = kind >= 250;
        for (uint64_t left = at_root ? 1 : 1 + mode / 4; left > 0; left--) {
            random = hash_mix(random + 1);
            uint64_t address = pick(at_root ? &base->roots : &base->words, random >> 8);
            uint64_t value = corrupt(base, address, kind, hash_mix(random));
            uint8_t *at = base->image.view + image_offset(&base->image, address);
            vec_push(&changes, (struct change){at, load_word(at)});
            memcpy(at, &value, sizeof value);
        }
    }
    /* The helper maps the files, so what it reports is at odds with the changed image. */
    dump(base, &(struct dump_settings){.value_length = mode & 1 ? 80 : 0, .replay = mode & 2});
    while (changes.count > 0) {
        struct change change = vec_pop(&changes);
        memcpy(change.at, &change.before, sizeof change.before);
    }
    return 0;
}
