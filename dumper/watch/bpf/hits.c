/* The BPF program that the kernel runs in a thread of the target at each hit of a watchpoint. It
 * reads only resident pages, and can write to none.
 *
 * What changes in a loop is kept in the scratch area: the verifier doesn't follow a map's contents,
 * and so need not go through every round. barrier_var keeps the compiler from checking one copy of
 * a number and using another, which older verifiers can't follow. */
#include <linux/bpf.h>
#include <linux/bpf_perf_event.h>
#include <stdbool.h>
#include <stddef.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

#include "dumper/watch/bpf/protocol.h"

/* The kernel lets no program read a process's memory unless it says so. It holds for this file. */
char LICENSE[] SEC("license") = "Dual MIT/GPL";

#define RING_BYTES (2 << 20)
#define MOST_THREAD_STATES 8192
#define SEARCHED_WORDS 128
#define LINK_FLAGS 3ULL
#define LINK_IS_COLLECTED 2ULL
#define LOWEST_ADDRESS 4096

struct scratch {
    union {
        struct write_hit write;
        struct birth_hit birth;
        struct collecting_hit collecting;
        struct garbage_hit garbage;
        struct hit hit;
    };
    __u64 words[SEARCHED_WORDS];
    __u64 thread_pointer;
    __u64 interpreter;
    __u64 thread;
    __u64 frame;
    __u64 stack_pointer;
    __u64 head; /* of the list of garbage */
    __u64 link;
    __u64 type;
    __u32 row; /* of that type */
};

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(map_flags, BPF_F_MMAPABLE);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, struct board);
} board SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, struct scratch);
} scratch SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
    __uint(max_entries, RING_BYTES);
} records SEC(".maps");

/* The thread state that a thread pointer had last, by a few of the pointer's bits. */
#define REMEMBERED_THREADS 1024
struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, REMEMBERED_THREADS);
    __type(key, __u32);
    __type(value, __u64);
} threads SEC(".maps");

/* The places at which a ROLE_BIRTH hit is no birth, and needs no stack. */
struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, 4096);
    __type(key, __u64);
    __type(value, __u8);
} stackless SEC(".maps");

/* The parts of the kernel's task that have the thread pointer. libbpf finds them by name. */
#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct task_struct___x86 {
    struct {
        unsigned long fsbase;
    } thread;
};

struct task_struct___arm64 {
    struct {
        struct {
            unsigned long tp_value;
        } uw;
    } thread;
};
#pragma clang attribute pop

struct work {
    struct board *board;
    struct scratch *scratch;
};

static __always_inline __u64 read_word(__u64 address)
{
    __u64 word;
    bpf_probe_read_user(&word, sizeof word, (const void *)address); /* zeros if it fails */
    return word;
}

static __always_inline __u64 read_thread_pointer(void)
{
    struct task_struct___x86 *x86 = (void *)bpf_get_current_task();
    struct task_struct___arm64 *arm64 = (void *)x86;
    return bpf_core_field_exists(x86->thread.fsbase) ? BPF_CORE_READ(x86, thread.fsbase)
                                                     : BPF_CORE_READ(arm64, thread.uw.tp_value);
}

/* The innermost frame, if the thread state is this thread's and runs any. */
static __always_inline __u64 frame_if_ours(const struct work *work, __u64 thread)
{
    const struct whereabouts *at = &work->board->at;
    if (work->scratch->thread_pointer - read_word(thread + at->thread_ident) >
        at->most_thread_bytes)
        return 0;
    __u64 frame = read_word(thread + at->thread_frame);
    return at->cframe_frame >= 0 ? read_word(frame + at->cframe_frame) : frame;
}

static long try_next_thread(__u32 round, struct work *work)
{
    (void)round;
    const struct whereabouts *at = &work->board->at;
    struct scratch *own = work->scratch;
    if (own->thread != 0) {
        own->thread = read_word(own->thread + at->thread_next);
    } else if (own->interpreter != 0) {
        own->thread = read_word(own->interpreter + at->interpreter_threads);
        own->interpreter = read_word(own->interpreter + at->interpreter_next);
    } else {
        return 1;
    }
    own->frame = own->thread != 0 ? frame_if_ours(work, own->thread) : 0;
    return own->frame != 0;
}

/* Python knows a thread by its pthread_t. That needs neither the GIL's holder nor the C library's
 * thread-local variables. */
static __always_inline void find_frame(struct work *work)
{
    struct scratch *own = work->scratch;
    own->thread_pointer = read_thread_pointer();
    __u32 key = (own->thread_pointer >> 12) % REMEMBERED_THREADS;
    __u64 *remembered = bpf_map_lookup_elem(&threads, &key);
    own->frame = remembered != NULL && *remembered != 0 ? frame_if_ours(work, *remembered) : 0;
    if (own->frame != 0 || remembered == NULL)
        return;
    own->interpreter = read_word(work->board->at.first_interpreter);
    own->thread = 0;
    bpf_loop(MOST_THREAD_STATES, try_next_thread, work, 0);
    *remembered = own->thread;
}

/* Of the frame that has been copied into `words`. */
static __always_inline __u64 frame_field(const struct scratch *own, __s64 offset)
{
    __u64 index = (__u64)offset / 8 % (MOST_FRAME_BYTES / 8);
    return offset >= 0 ? own->words[index] >> (offset & 7) * 8 : 0;
}

static __always_inline long add_frame(struct work *work, struct raw_frame *frames)
{
    const struct whereabouts *at = &work->board->at;
    struct scratch *own = work->scratch;
    __u64 bytes = at->frame_bytes;
    __u64 count = own->hit.count;
    if (own->frame == 0 || count >= HIT_FRAMES || bytes > MOST_FRAME_BYTES ||
        bpf_probe_read_user(own->words, bytes, (const void *)own->frame) != 0)
        return 1;
    own->frame = frame_field(own, at->frame_previous);
    if (at->frame_owner >= 0 && (__u8)frame_field(own, at->frame_owner) > at->last_owner)
        return 0;
    frames[count].code = frame_field(own, at->frame_code);
    frames[count].instruction = frame_field(own, at->frame_instruction);
    frames[count].thread_copy = (__u32)frame_field(own, at->frame_thread_copy);
    own->hit.count = count + 1;
    return 0;
}

static long add_frame_of_write(__u32 round, struct work *work)
{
    (void)round;
    return add_frame(work, work->scratch->write.frames);
}

static long add_frame_of_birth(__u32 round, struct work *work)
{
    (void)round;
    return add_frame(work, work->scratch->birth.frames);
}

/* Each of the following fills in its record, and returns the size of that, or 0 to send none. */

static __always_inline __u64 note_write(struct work *work, const struct slot *slot)
{
    work->scratch->write.references = read_word(slot->references);
    find_frame(work);
    bpf_loop(2 * HIT_FRAMES, add_frame_of_write, work, 0);
    return offsetof(struct write_hit, frames) + work->scratch->hit.count * sizeof(struct raw_frame);
}

static __always_inline __u64 note_birth(struct work *work, struct bpf_perf_event_data *event)
{
    struct scratch *own = work->scratch;
    const volatile __u64 *registers = (const volatile __u64 *)&event->regs;
#pragma unroll
    for (int i = 0; i < HIT_REGISTERS; i++)
        own->birth.registers[i] = registers[i];
    bpf_probe_read_user(own->birth.stack, sizeof own->birth.stack,
                        (const void *)own->stack_pointer);
    if (bpf_map_lookup_elem(&stackless, &own->hit.place) == NULL) {
        find_frame(work);
        bpf_loop(2 * HIT_FRAMES, add_frame_of_birth, work, 0);
    }
    return offsetof(struct birth_hit, frames) + own->hit.count * sizeof(struct raw_frame);
}

/* The address is soon another object's, which may be a busy one, so the trial ends here. */
static __always_inline __u64 note_trial(struct work *work, struct slot *slot)
{
    __u32 count = work->scratch->hit.value;
    if (count != 0 && count <= MOST_TRIAL_COUNT)
        return 0;
    slot->limit = slot->spent;
    return sizeof(struct hit);
}

static __always_inline __u64 note_collecting(struct work *work)
{
    const struct whereabouts *at = &work->board->at;
    struct collecting_hit *record = &work->scratch->collecting;
#pragma unroll
    for (int i = 0; i < HIT_GENERATIONS; i++) {
        __u64 newest = at->statistics[i];
        if (at->ring_bytes[i] >= 0)
            newest += (__u8)read_word(newest + at->ring_bytes[i]) * at->statistics_size;
        record->collections[i] = read_word(newest + at->statistics_collections);
        record->collected[i] = read_word(newest + at->statistics_collected);
    }
    work->board->has_walked = false;
    return sizeof *record;
}

/* The collector's list of what is unreachable is a variable of its function: a head whose first
 * member points back, and is still marked as being collected. */
static long try_head(__u32 index, struct work *work)
{
    struct scratch *own = work->scratch;
    __u64 at = index % SEARCHED_WORDS;
    if (at + 1 == SEARCHED_WORDS)
        return 1;
    __u64 head = own->stack_pointer + at * 8;
    __u64 first = own->words[at] & ~LINK_FLAGS;
    __u64 last = own->words[(at + 1) % SEARCHED_WORDS] & ~LINK_FLAGS;
    if (first < LOWEST_ADDRESS || last < LOWEST_ADDRESS || ((first | last) & 15) != 0 ||
        (first | last) >> 56 != 0 || first == head)
        return 0;
    __u64 back = read_word(first + 8);
    if ((back & ~LINK_FLAGS) != head || !(back & LINK_IS_COLLECTED) ||
        (read_word(last) & ~LINK_FLAGS) != head)
        return 0;
    own->head = head;
    own->link = first;
    return 1;
}

static long try_row(__u32 index, struct work *work)
{
    struct scratch *own = work->scratch;
    __u64 row = index;
    barrier_var(row);
    own->row = index;
    if (row >= HIT_TYPES)
        return 1;
    struct raw_type *type = &own->garbage.types[row];
    if (index < own->hit.count)
        return type->address == own->type;
    type->address = own->type;
    type->count = 0;
    bpf_probe_read_user_str(type->name, sizeof type->name,
                            (const void *)read_word(own->type + work->board->at.type_name));
    own->hit.count++;
    return 1;
}

static long count_object(__u32 round, struct work *work)
{
    (void)round;
    struct scratch *own = work->scratch;
    __u64 words[4]; /* the links, and the object's count and type */
    if (own->link == own->head ||
        bpf_probe_read_user(words, sizeof words, (const void *)own->link) != 0)
        return 1;
    own->link = words[0] & ~LINK_FLAGS;
    if (words[3] != own->type) {
        own->type = words[3];
        bpf_loop(HIT_TYPES + 1, try_row, work, 0);
    }
    __u64 row = own->row;
    if (row < HIT_TYPES)
        own->garbage.types[row].count++;
    else
        own->hit.value = true;
    return 0;
}

static __always_inline __u64 note_garbage(struct work *work)
{
    struct scratch *own = work->scratch;
    own->head = own->type = 0;
    if (work->board->has_walked ||
        bpf_probe_read_user(own->words, sizeof own->words, (const void *)own->stack_pointer) != 0)
        return 0;
    bpf_loop(SEARCHED_WORDS, try_head, work, 0);
    if (own->head == 0)
        return 0;
    work->board->has_walked = true;
    bpf_loop(MOST_WALKED, count_object, work, 0);
    own->hit.value |= own->link != own->head;
    return offsetof(struct garbage_hit, types) + own->hit.count * sizeof(struct raw_type);
}

static __always_inline __u64 note(struct work *work, struct slot *slot,
                                  struct bpf_perf_event_data *event)
{
    switch (slot->role) {
    case ROLE_WRITE:
        return note_write(work, slot);
    case ROLE_BIRTH:
        return note_birth(work, event);
    case ROLE_TRIAL:
        return note_trial(work, slot);
    case ROLE_COLLECTING:
        return note_collecting(work);
    default:
        return note_garbage(work);
    }
}

/* A wake-up costs the target more than a hit does, so most records are sent without. */
static __always_inline void send(struct scratch *own, struct slot *slot, __u64 size, __u64 cost)
{
    __u64 before = slot->spent;
    __sync_fetch_and_add(&slot->spent, cost);
    bool has_passed =
        before + cost >= slot->limit || (before < slot->alarm && before + cost >= slot->alarm);
    bool wakes = has_passed || (size > 0 && slot->role == ROLE_SEARCH);
    if (size == 0 && wakes) {
        own->hit.turn = 0; /* so that it is passed over */
        size = sizeof own->hit;
    }
    if (size == 0)
        return;
    barrier_var(size);
    if (size > sizeof own->garbage ||
        bpf_ringbuf_output(&records, own, size, wakes ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP))
        __sync_fetch_and_add(&slot->missed, 1);
}

/* Returns 0, so that perf itself records nothing. */
SEC("perf_event")
int handle_hit(struct bpf_perf_event_data *event)
{
    const __u64 start = bpf_ktime_get_ns();
    const __u32 zero = 0;
    struct work work = {bpf_map_lookup_elem(&board, &zero), bpf_map_lookup_elem(&scratch, &zero)};
    const __u64 address = event->addr;
    if (work.board == NULL || work.scratch == NULL)
        return 0;
    struct scratch *own = work.scratch;
    own->hit.slot = SLOTS;
#pragma unroll
    for (__u32 i = 0; i < SLOTS; i++)
        if (work.board->slots[i].address == address)
            own->hit.slot = i;
    __u64 index = *(volatile __u32 *)&own->hit.slot;
    if (index >= SLOTS)
        return 0;
    struct slot *slot = &work.board->slots[index];
    __sync_fetch_and_add(&slot->hits, 1);
    if (slot->spent >= slot->limit) {
        __sync_fetch_and_add(&slot->spent, work.board->trap_cost);
        __sync_fetch_and_add(&slot->missed, 1);
        return 0;
    }
    /* Our own read of a word that is watched for reads would trap again, for each byte. */
    const bool is_written =
        slot->role == ROLE_WRITE || slot->role == ROLE_TRIAL || slot->role == ROLE_COLLECTING;
    own->hit = (struct hit){index,
                            slot->turn,
                            slot->missed,
                            0,
                            start,
                            is_written ? read_word(address) : 0,
                            PT_REGS_IP(&event->regs)};
    own->stack_pointer = PT_REGS_SP(&event->regs);
    __u64 size = note(&work, slot, event);
    send(own, slot, size, work.board->trap_cost + bpf_ktime_get_ns() - start);
    return 0;
}
