#include "dumper/capture/sampling.h"

#include "dumper/image/image.h"

/* glibc's blocks have their size in the word before them, with flags in its low bits. Each header
 * leads to the next, so a copy that lacked them would tell of only one at a time. */
#define HEADER_BYTES (2 * WORD)
#define SIZE_FLAGS ((uint64_t)7)
#define FOLLOWS_USED 1
#define IS_MAPPED 2
/* An array of ints is full of numbers that pass for one header, or for two in a row. */
#define CONVINCING_HEADERS 8
/* Besides a page of rounding, so much is copied at each end of a block. An object has its fields
 * there, and the search for duplicates compares those first. */
#define MARGIN (4 * KIB + 256)

/* A huge page makes the unused rest of an arena resident, and a block may come after those zeros.
 */
#define MOST_ZEROS_BEFORE_HEADER (2 * MIB)

/* Written, anonymous pages with no gap. */
struct run {
    const struct source *source;
    const struct pages *pages;
    const vec_range *wanted;
    struct range range;
    uint64_t limit;  /* where the anonymous memory around them ends */
    vec_range *kept; /* in no order */
    struct sampled *sampled;
};

static void keep(const struct run *run, uint64_t start, uint64_t end)
{
    const uint64_t page = run->source->page_size;
    vec_push(run->kept, (struct range){ROUND_DOWN(start - MIN(start, MARGIN + page), page),
                                       ROUND_UP(end + MARGIN, page)});
}

/* A page of zeros that may only have been read must be in the copy, which tells if it counts. */
static bool sample_is_data(const struct run *run, uint64_t address)
{
    uint64_t words[PAGE_BYTES / WORD];
    const struct mappings *mappings = &run->source->mappings;
    if (!run->source->read(run->source, address, words, sizeof words))
        return false;
    size_t zeros = 0;
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        uint64_t word = words[i] & ~ARCH_TAG_MASK;
        zeros += words[i] == 0;
        if (word != 0 && word >> ARCH_ADDRESS_BITS == 0 && mappings_find(mappings, word) != NULL)
            return false;
    }
    if (zeros >= COUNT_OF(words) / 8 * 7)
        vec_push(&run->sampled->sparse, (struct range){address, address + PAGE_BYTES});
    return zeros < COUNT_OF(words) || ranges_find(&run->pages->doubtful, address) == NULL;
}

/* Where the block ends, or 0 if the word can't be the size in its header. */
static uint64_t end_by_size(const struct run *run, uint64_t header, uint64_t word)
{
    uint64_t size = word & ~SIZE_FLAGS;
    if (size == 0 || size % HEADER_BYTES != 0 || size > run->limit - header)
        return 0;
    /* A mapped one ends with its last page or, from glibc 2.43, a header before. */
    uint64_t rounded = ROUND_UP(header + size, PAGE_BYTES);
    return !(word & IS_MAPPED)                       ? header + size
           : rounded - header - size <= HEADER_BYTES ? rounded
                                                     : 0;
}

/* A heap ends with a page, and with a free block that follows one in use. */
static bool is_in_chain(const struct run *run, uint64_t header)
{
    bool follows_used = false;
    for (int i = 0; i <= CONVINCING_HEADERS; i++) {
        uint64_t word = header < run->limit ? source_word(run->source, header + WORD) : 0;
        uint64_t end = word & IS_MAPPED ? 0 : end_by_size(run, header, word);
        if (end == 0)
            return follows_used && header % PAGE_BYTES == 0;
        follows_used = word & FOLLOWS_USED;
        header = end;
    }
    return true;
}

/* The word before a mapped block's size tells how far into its mapping it is. Without that, one
 * in a hundred numbers with the flag would do, such as those of a bitmap in the heap. */
static bool is_mapped(uint64_t header, uint64_t first_word, uint64_t word)
{
    return (word & IS_MAPPED) && first_word <= header &&
           (header - (first_word & ~SIZE_FLAGS)) % PAGE_BYTES == 0;
}

/* The first block with its header in the window that reaches past the window's end. `starts_block`
 * says that the window starts with a header, so that leftovers in the blocks can be leapt. */
static struct sampled_block find_block(const struct run *run, struct range window,
                                       bool starts_block)
{
    uint64_t words[PAGE_BYTES / WORD];
    uint64_t page = 0;
    for (uint64_t at = ROUND_UP(window.start, HEADER_BYTES); at < window.end;) {
        if (page != ROUND_DOWN(at, PAGE_BYTES)) {
            page = ROUND_DOWN(at, PAGE_BYTES);
            if (!run->source->read(run->source, page, words, sizeof words))
                break;
        }
        uint64_t first_word = words[(at - page) / WORD];
        uint64_t word = words[(at - page) / WORD + 1];
        uint64_t end = end_by_size(run, at, word);
        if (end > window.end && (is_mapped(at, first_word, word) || is_in_chain(run, at)))
            return (struct sampled_block){at, end, word};
        starts_block = starts_block && end != 0 && end <= window.end;
        at = starts_block ? end : at + HEADER_BYTES;
    }
    return (struct sampled_block){0};
}

static bool is_free(const struct source *source, struct sampled_block block)
{
    return !(block.word & IS_MAPPED) && !(source_word(source, block.end + WORD) & FOLLOWS_USED);
}

/* Replay may call malloc, which writes to a heap's free blocks. */
static void take_block(const struct run *run, uint64_t known, struct sampled_block block)
{
    bool is_last = block.end == run->limit && !(block.word & IS_MAPPED);
    if (is_last || is_free(run->source, block)) {
        keep(run, known, block.end);
    } else {
        keep(run, known, block.header);
        vec_push(&run->sampled->blocks, block);
    }
}

static bool was_sparse(const struct run *run, uint64_t sample)
{
    const vec_range *sparse = &run->sampled->sparse;
    return sparse->count > 0 && vec_last(sparse)->start == sample;
}

/* Notes what must be copied of a run: the surroundings of each sample with a pointer, and the ends
 * of blocks. Data without headers, as other allocators have, is taken to go on from one sample to
 * the next, until there is reason to look for a header again. In a heap that is not so: there a
 * header can't be found while its neighbours are changing. */
static void sample_run(const struct run *run)
{
    uint64_t known = run->range.start; /* up to here, what is not kept is data */
    struct sampled_block block = {0};
    bool is_heap = false;
    bool expects_header = true;
    uint64_t last_pointer = known;
    keep(run, known, known);
    for (uint64_t at = ROUND_UP(known, SAMPLE_STRIDE); at < run->range.end; at += SAMPLE_STRIDE) {
        uint64_t previous = at - MIN(at, SAMPLE_STRIDE);
        struct range window = {MAX(previous, known), at + PAGE_BYTES};
        if (!sample_is_data(run, at)) {
            keep(run, MIN(known, previous), MAX(window.end, MIN(known, at + SAMPLE_STRIDE)));
            expects_header = true;
            last_pointer = at;
        } else if (known < window.end &&
                   (expects_header || is_heap || ranges_overlap(run->wanted, window))) {
            block = find_block(run, window, window.start == block.end);
            if (block.end != 0)
                take_block(run, known, block);
            else if (expects_header || is_heap)
                keep(run, known, MAX(known, at));
            expects_header = block.end != 0 ||
                             (was_sparse(run, at) && at - last_pointer <= MOST_ZEROS_BEFORE_HEADER);
            is_heap = block.end != 0 ? !(block.word & IS_MAPPED) : is_heap;
            known = block.end;
        }
        known = MAX(known, at);
    }
    keep(run, MIN(known, run->range.end), run->range.end);
}

static void drop_short(vec_range *ranges, uint64_t least)
{
    size_t count = 0;
    vec_each (range, ranges)
        if (range->end - range->start >= least)
            ranges->items[count++] = *range;
    ranges->count = count;
}

static void drop_unconvincing(vec_range *bulk)
{
    uint64_t unconvincing = 0;
    vec_each (range, bulk)
        if (range->end - range->start < CONVINCING_BULK_RANGE)
            unconvincing += range->end - range->start;
    if (unconvincing < ranges_length(bulk) / 16)
        drop_short(bulk, CONVINCING_BULK_RANGE);
}

/* A block can lie in several mappings: numpy's advice on huge pages splits them. */
static void list_anonymous(const struct mappings *mappings, vec_range *anonymous)
{
    vec_each (mapping, &mappings->list)
        if (!mapping->has_file && mapping_is_private_memory(mappings, mapping))
            ranges_append(anonymous, mapping->start, mapping->end);
}

void sampling_find(const struct source *source, const struct pages *pages, const vec_range *wanted,
                   struct sampled *sampled)
{
    AUTO_VEC vec_range anonymous = {0};
    AUTO_VEC vec_range kept = {0};
    list_anonymous(&source->mappings, &anonymous);
    vec_each (range, &pages->written)
        vec_push(&sampled->bulk, *range);
    ranges_subtract(&sampled->bulk, &pages->swapped);
    ranges_intersect(&sampled->bulk, &anonymous);
    drop_short(&sampled->bulk, LEAST_BULK_RANGE);
    vec_each (range, &sampled->bulk)
        sample_run(&(struct run){source, pages, wanted, *range,
                                 ranges_find(&anonymous, range->start)->end, &kept, sampled});
    ranges_normalize(&kept);
    ranges_subtract(&sampled->bulk, &kept);
    ranges_subtract(&sampled->bulk, wanted);
    uint64_t least = LEAST_BULK_RANGE;
    do {
        drop_short(&sampled->bulk, least);
        least += least / 4;
    } while (sampled->bulk.count > MOST_BULK_RANGES);
    drop_unconvincing(&sampled->bulk);
    if (ranges_length(&sampled->bulk) < MAX(LEAST_BULK, ranges_length(&pages->written) / 8))
        sampled->bulk.count = 0;
}

/* A block that takes the place of this one has its own size in the header, or data over it. */
static bool is_unchanged(const struct source *source, struct sampled_block block)
{
    return (source_word(source, block.header + WORD) | FOLLOWS_USED) ==
               (block.word | FOLLOWS_USED) &&
           !is_free(source, block);
}

void sampling_confirm(const struct source *source, const vec_range *written,
                      struct sampled *sampled)
{
    if (sampled->bulk.count == 0)
        return;
    AUTO_VEC vec_range possible = {0};
    list_anonymous(&source->mappings, &possible);
    ranges_intersect(&possible, written);
    size_t count = 0;
    vec_each (range, &sampled->bulk) {
        const struct range *around = ranges_find(&possible, range->start);
        if (around != NULL && around->end >= range->end)
            sampled->bulk.items[count++] = *range;
    }
    sampled->bulk.count = count;
    AUTO_VEC vec_range changed = {0};
    vec_each (block, &sampled->blocks) {
        struct range range = {ROUND_DOWN(block->header, source->page_size),
                              ROUND_DOWN(block->end, source->page_size)};
        if (ranges_overlap(&sampled->bulk, range) && !is_unchanged(source, *block))
            vec_push(&changed, range);
    }
    ranges_normalize(&changed);
    ranges_subtract(&sampled->bulk, &changed);
}

void sampling_drop_doubtful(struct sampled *sampled)
{
    AUTO_VEC vec_range blocks = {0};
    vec_each (block, &sampled->blocks)
        vec_push(&blocks, (struct range){block->header, block->end});
    ranges_normalize(&blocks);
    AUTO_VEC vec_range doubtful = {0};
    vec_each (range, &sampled->bulk)
        if (ranges_length_within(&blocks, *range) < range->end - range->start ||
            ranges_overlap(&sampled->sparse, *range))
            vec_push(&doubtful, *range);
    if (ranges_length(&doubtful) <= MOST_DOUBTFUL_BULK)
        ranges_subtract(&sampled->bulk, &doubtful);
}

void sampled_free(struct sampled *sampled)
{
    vec_free(&sampled->bulk);
    vec_free(&sampled->blocks);
    vec_free(&sampled->sparse);
}
