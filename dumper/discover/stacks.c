#include "dumper/discover/stacks.h"

/* A function with a large buffer can leave this much of the stack untouched. Below a wider gap is
 * the unused rest, and then something else. */
#define WIDEST_GAP (256 * KIB)

/* C libraries put a thread's descriptor and variables at the top of its stack, and the main
 * thread's elsewhere. */
struct range stack_in_use(const struct image *image, const struct thread_registers *thread)
{
    uint64_t pointer = arch_stack_pointer(&thread->registers);
    uint64_t descriptor = arch_thread_pointer(&thread->registers);
    const struct mapping *mapping = mappings_find(&image->source->mappings, pointer);
    if (mapping == NULL)
        return (struct range){0};
    bool is_at_top = descriptor > pointer && descriptor < mapping->end;
    return (struct range){
        ROUND_DOWN(MAX(pointer, mapping->start + ARCH_RED_ZONE) - ARCH_RED_ZONE, WORD),
        is_at_top ? ROUND_UP(descriptor + 1, image->source->page_size) : mapping->end};
}

struct range stack_touched(const struct image *image, const struct thread_registers *thread)
{
    struct range stack = stack_in_use(image, thread);
    if (stack.end == 0)
        return stack;
    uint64_t floor = mappings_find(&image->source->mappings, stack.start)->start;
    stack.start = ROUND_DOWN(stack.start, PAGE_BYTES);
    for (uint64_t page = stack.start; page > floor && stack.start - page < WIDEST_GAP;) {
        page -= PAGE_BYTES;
        if (image_page(image, page) != NONE)
            stack.start = page;
    }
    return stack;
}
