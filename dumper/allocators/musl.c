/* musl's malloc from 1.2.1 on, which is called mallocng. A group is a header and up to 32 slots of
 * one size, and each slot in use has a block or a smaller group. The header points to the group's
 * record, which tells the slots' size and which are free, and which points back. Records are kept
 * apart, in pages of their own.
 *
 * An outermost group is a mapping, or a scrap that the loader found beside a library's data. */
#include "dumper/allocators/block_reader.h"
#include "dumper/image/bulk.h"

#define UNIT 16 /* of sizes and offsets; a group's header is one */
#define RECORD_PAGE_BYTES 4096
#define LENGTH_UNIT 4096 /* of a mapping's length, whatever the kernel's page */
#define CLASS_OF_LARGE_BLOCK 63
/* A group takes at least twice the room of the group in its slot, from 512 bytes to a page. */
#define MAX_NESTING 12

/* In units. */
static const uint16_t slot_sizes[] = {
    1,   2,   3,   4,    5,    6,    7,    8,    9,    10,   12,   15,   18,   20,   25,   31,
    36,  42,  50,  63,   72,   84,   102,  127,  146,  170,  204,  255,  292,  340,  409,  511,
    584, 682, 818, 1023, 1169, 1364, 1637, 2047, 2340, 2730, 3276, 4095, 4680, 5460, 6552, 8191,
};

struct record {
    uint64_t previous;
    uint64_t next;
    uint64_t group; /* 0 in a spare record */
    uint32_t available;
    uint32_t freed;
    uint64_t last_slot : 5;
    uint64_t can_be_freed : 1; /* all but the scraps */
    uint64_t size_class : 6;
    uint64_t mapped_length : 52; /* 0 unless the group is a mapping */
};

/* A page of records starts with a secret, a link and their number. */
#define RECORD_COUNT_FIELD (2 * WORD)
#define FIRST_RECORD (3 * WORD)
#define RECORDS_PER_PAGE ((RECORD_PAGE_BYTES - FIRST_RECORD) / sizeof(struct record))

/* The last four bytes of one slot are the tag of what starts in the next. */
struct tag {
    uint8_t is_far; /* the offset doesn't fit here, and is in the four bytes before */
    uint8_t slot : 5;
    uint8_t kind : 3; /* below KIND_LOOSE, the bytes between the block's end and the slot's */
    uint16_t offset;  /* from the group's first slot, in units */
};

enum {
    KIND_LOOSE = 5, /* that number of bytes is at the slot's end instead */
    KIND_GROUP = 6,
    KIND_MOVED = 7, /* the block starts `offset` units further into the slot */
};

#define TAG_BYTES sizeof(struct tag)
#define TAG_REACH (((uint64_t)UINT16_MAX + 1) * UNIT)

struct group {
    uint64_t first_slot;
    uint64_t slot_size;
    uint64_t end;
    uint32_t used; /* a bit for each slot */
    bool is_mapping;
};

/* The first word of any page is tried, and a stale pointer into bulk data must not cost another
 * copy. */
static struct record record_at(const struct image *image, uint64_t address)
{
    struct record record = {0};
    uint64_t offset = address % RECORD_PAGE_BYTES - FIRST_RECORD;
    if (offset % sizeof record == 0 && offset / sizeof record < RECORDS_PER_PAGE &&
        image_page(image, address) != NONE &&
        (uint32_t)bulk_glimpse_word(image, ROUND_DOWN(address, RECORD_PAGE_BYTES) +
                                               RECORD_COUNT_FIELD) == RECORDS_PER_PAGE)
        memcpy(&record, image_bytes(image, address, sizeof record), sizeof record);
    return record;
}

static struct tag tag_of(const struct image *image, uint64_t address)
{
    uint32_t bytes = image_u32(image, address - TAG_BYTES);
    struct tag tag;
    memcpy(&tag, &bytes, sizeof tag);
    return tag;
}

/* Where the header is of the group that a block, or a group, says that it is in. */
static uint64_t group_around(const struct image *image, uint64_t address)
{
    struct tag tag = tag_of(image, address);
    uint64_t offset = tag.is_far ? image_u32(image, address - 2 * TAG_BYTES) : tag.offset;
    return address - offset * UNIT - UNIT;
}

/* Returns false if there is no group at the address. */
static bool group_at(const struct image *image, uint64_t address, struct group *group)
{
    struct record record = record_at(image, image_word(image, address));
    if (record.group != address || address == 0 || address % UNIT != 0)
        return false;
    uint64_t count = (uint64_t)record.last_slot + 1;
    uint64_t length = (uint64_t)record.mapped_length * LENGTH_UNIT;
    bool has_class = record.size_class < COUNT_OF(slot_sizes);
    /* A slot that has a mapping to itself fills it, whatever its class. */
    bool is_alone = count == 1 && length > 0;
    if (!has_class && !(is_alone && record.size_class == CLASS_OF_LARGE_BLOCK))
        return false;
    uint64_t slot_size = is_alone ? length - UNIT : (uint64_t)slot_sizes[record.size_class] * UNIT;
    uint64_t needed = UNIT + count * slot_size;
    *group = (struct group){
        .first_slot = address + UNIT,
        .slot_size = slot_size,
        .end = address + MAX(length, needed),
        .used = ~(record.available | record.freed) & (uint32_t)(((uint64_t)1 << count) - 1),
        .is_mapping = length > 0,
    };
    return (length == 0 || needed <= length) &&
           group->end - address <= image_mapped_length(image, address);
}

/* musl remembers the size that was asked for. UINT64_MAX if that makes no sense. */
static uint64_t block_size(const struct image *image, const struct group *group, uint64_t block)
{
    struct tag tag = tag_of(image, block);
    uint64_t end = group->first_slot + (tag.slot + 1U) * group->slot_size - TAG_BYTES;
    uint64_t spare = tag.kind == KIND_LOOSE ? image_u32(image, end - sizeof(uint32_t)) : tag.kind;
    return tag.kind <= KIND_LOOSE && spare <= end - block ? end - block - spare : UINT64_MAX;
}

static uint64_t usable_size(const struct image *image, uint64_t block)
{
    struct group group;
    return group_at(image, group_around(image, block), &group) ? block_size(image, &group, block)
                                                               : 0;
}

/* Where the contents of a slot start. 0 if its tag is wrong, as it is while a thread is in the
 * middle of allocating or freeing it. */
static uint64_t find_contents(const struct image *image, const struct group *group, unsigned index)
{
    uint64_t slot = group->first_slot + index * group->slot_size;
    uint64_t end = slot + group->slot_size;
    uint64_t header = group->first_slot - UNIT;
    struct tag tag = tag_of(image, slot);
    uint64_t start = slot + (tag.kind == KIND_MOVED ? (uint64_t)tag.offset * UNIT : 0);
    /* A block that is aligned to 2 MiB can be further in than the slot's tag can say. */
    if (start % TAG_REACH == 0)
        for (uint64_t far = start + TAG_REACH; far < end; far += TAG_REACH)
            if (image_page(image, far - TAG_BYTES) != NONE && group_around(image, far) == header)
                return far;
    return start < end && tag_of(image, start).slot == index && group_around(image, start) == header
               ? start
               : 0;
}

/* A tag names only one group, so damaged records can't make many groups share their slots. */
static void read_group(const struct block_reader *reader, struct group outermost)
{
    const struct image *image = reader->image;
    struct group open[MAX_NESTING] = {outermost};
    for (size_t depth = 1; depth > 0;) {
        struct group *group = &open[depth - 1];
        if (group->used == 0) {
            depth--;
            continue;
        }
        unsigned index = (unsigned)__builtin_ctz(group->used);
        group->used &= group->used - 1;
        uint64_t start = find_contents(image, group, index);
        if (start == 0)
            continue;
        uint64_t size = block_size(image, group, start);
        if (size != UINT64_MAX)
            block_reader_add(reader, start, size);
        else if (tag_of(image, start).kind == KIND_GROUP && depth < MAX_NESTING &&
                 group_at(image, start, &open[depth]) &&
                 open[depth].end <= group->first_slot + (index + 1) * group->slot_size)
            depth++;
    }
}

/* Its first record is a group's, or else is in the ring of spare ones. */
static bool is_record_page(const struct image *image, uint64_t page)
{
    uint64_t address = page + FIRST_RECORD;
    struct record first = record_at(image, address);
    return first.group != 0 ? image_word(image, first.group) == address
                            : record_at(image, first.next).previous == address;
}

/* A scrap doesn't start a page, so only its record leads to it. */
static void read_scraps(const struct block_reader *reader, uint64_t page)
{
    for (size_t i = 0; i < RECORDS_PER_PAGE; i++) {
        uint64_t address = page + FIRST_RECORD + i * sizeof(struct record);
        struct record record = record_at(reader->image, address);
        struct group group;
        if (!record.can_be_freed && image_word(reader->image, record.group) == address &&
            group_at(reader->image, record.group, &group) && !group.is_mapping) {
            block_reader_hold(reader, (struct range){record.group, group.end});
            read_group(reader, group);
        }
    }
}

static void read_page(const struct block_reader *reader, uint64_t page)
{
    const struct image *image = reader->image;
    struct group group;
    if (group_at(image, page, &group) && group.is_mapping) {
        block_reader_hold(reader,
                          (struct range){page, ROUND_UP(group.end, image->source->page_size)});
        read_group(reader, group);
    } else if (is_record_page(image, page)) {
        block_reader_hold(reader, (struct range){page, page + RECORD_PAGE_BYTES});
        read_scraps(reader, page);
    }
}

const struct allocator musl_allocator = {
    .name = "musl",
    .role = ALLOCATOR_MALLOC,
    .in_use = CATEGORY_MALLOC_OTHER,
    .free = CATEGORY_MALLOC_FREE,
    .overhead = TAG_BYTES,
    .read = read_page,
    .usable_size = usable_size,
};
