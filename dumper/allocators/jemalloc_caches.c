/* The blocks that threads have freed and keep for themselves. A thread's state is in its own
 * storage, and all are in a ring that one of the library's variables leads to. The state has a bin
 * for each size class, and each bin has a stack of blocks. The stacks lie end to end in one array.
 *
 * Where these are depends on the release and its options, so each is told by its looks. */
#include "dumper/allocators/jemalloc.h"
#include "dumper/allocators/scan.h"

/* How far into a thread's state its links in the ring, and its bins, can be. */
#define LINK_REACH (2 * KIB)
#define BIN_REACH (8 * KIB)
#define BIN_BYTES (3 * WORD)
/* Before 5.3 some other fields divide the bins of small blocks from those of large ones. */
#define WIDEST_GAP 256
#define CONVINCING_BINS 8
#define LARGEST_STACK (64 * KIB)
#define MAX_THREADS 65536

/* Stacks grow down, so the blocks of each are at its end. */
struct bin {
    struct range blocks;
    bool has_floor;
    uint16_t floor; /* the low bits of where its stack starts */
};

static struct bin read_bin(const struct image *image, struct jemalloc_format format, uint64_t bin)
{
    uint64_t first = image_word(image, bin);
    uint64_t last = image_word(image, bin + 2 * WORD);
    if (format.is_before_5_3) /* a low-water mark and a count, statistics, and the end */
        return (struct bin){.blocks = {last - (first >> 32) * WORD, last}};
    /* The top, statistics, and the low bits of the low-water mark, the start and the end. */
    uint16_t length = (uint16_t)((last >> 32) - first);
    return (struct bin){{first, first + length}, true, (uint16_t)(last >> 16)};
}

/* Whether the bin's stack is the next after one that ends at the address. */
static bool follows(struct bin bin, uint64_t end)
{
    return bin.blocks.start >= end && bin.blocks.start <= bin.blocks.end &&
           bin.blocks.end - end - 1 < LARGEST_STACK && bin.blocks.start % WORD == 0 &&
           (!bin.has_floor || bin.floor == (uint16_t)end);
}

static bool starts_bins(const struct block_reader *reader, struct jemalloc_format format,
                        uint64_t address)
{
    struct bin first = read_bin(reader->image, format, address);
    uint64_t end = first.blocks.end;
    if (end - first.blocks.start >= LARGEST_STACK)
        return false;
    for (uint64_t i = 1; i < CONVINCING_BINS; i++) {
        struct bin bin = read_bin(reader->image, format, address + i * BIN_BYTES);
        if (!follows(bin, end))
            return false;
        end = bin.blocks.end;
    }
    return image_mapped_length(reader->image, first.blocks.start) > end - first.blocks.start;
}

static void add_stack(const struct image *image, struct range blocks, vec_u64 *cached)
{
    struct scan scan = scan_range(image, blocks, WORD);
    for (uint64_t at; scan_next(&scan, &at);)
        vec_push(cached, image_word(image, at));
}

/* The address of the first bin in a thread's state, or 0. */
static uint64_t find_bins(const struct block_reader *reader, struct jemalloc_format format,
                          uint64_t state)
{
    for (uint64_t at = state; at < state + BIN_REACH; at += WORD)
        if (starts_bins(reader, format, at))
            return at;
    return 0;
}

static void read_bins(const struct image *image, struct jemalloc_format format, uint64_t first,
                      vec_u64 *cached)
{
    struct bin bin = read_bin(image, format, first);
    uint64_t end = bin.blocks.end;
    vec_push(cached, end - WORD); /* the array */
    add_stack(image, bin.blocks, cached);
    uint64_t expected = first + BIN_BYTES;
    for (uint64_t at = expected; at < MIN(expected + WIDEST_GAP, first + BIN_REACH); at += WORD) {
        bin = read_bin(image, format, at);
        if (at < expected || !follows(bin, end))
            continue;
        add_stack(image, bin.blocks, cached);
        end = bin.blocks.end;
        expected = at + BIN_BYTES;
    }
}

/* The offset of the links, if the address is that of something in a ring; or 0. */
static uint64_t find_links(const struct image *image, uint64_t member)
{
    for (uint64_t offset = WORD; offset < LINK_REACH; offset += WORD) {
        uint64_t next = bulk_glimpse_word(image, member + offset);
        if (image_page(image, next) == NONE ||
            bulk_glimpse_word(image, next + offset + WORD) != member)
            continue;
        uint64_t previous = bulk_glimpse_word(image, member + offset + WORD);
        if (bulk_glimpse_word(image, previous + offset) == member)
            return offset;
    }
    return 0;
}

/* Appends the first bin of each state in the ring, if the address is in one. */
static void search_ring(const struct block_reader *reader, struct jemalloc_format format,
                        uint64_t head, struct map *seen, vec_u64 *bins)
{
    const struct image *image = reader->image;
    uint64_t links = find_links(image, head);
    for (uint64_t state = head; links != 0 && seen->count < MAX_THREADS;
         state = image_word(image, state + links)) {
        uint32_t *mark = map_entry(seen, state);
        if (*mark != NONE)
            break;
        *mark = 0;
        uint64_t first = find_bins(reader, format, state);
        if (first != 0)
            vec_push(bins, first);
    }
}

void jemalloc_find_cached(const struct block_reader *reader, const struct jemalloc_copy *copy,
                          vec_u64 *cached)
{
    const struct image *image = reader->image;
    if (copy->home == NULL)
        return;
    AUTO_MAP seen = {0};
    AUTO_VEC vec_u64 bins = {0};
    struct scan scan = scan_variables(image, copy->home);
    for (uint64_t variable; scan_next(&scan, &variable);) {
        uint64_t head = image_word(image, variable);
        if (address_bit(image, head) != NO_BIT && source_binary_at(image->source, head) == NULL)
            search_ring(reader, copy->format, head, &seen, &bins);
    }
    vec_sort(&bins, compare_u64);
    for (size_t i = 0; i < bins.count; i++)
        if (i == 0 || bins.items[i] != bins.items[i - 1])
            read_bins(image, copy->format, bins.items[i], cached);
    vec_sort(cached, compare_u64);
}
