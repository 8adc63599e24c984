/* Calling the target's functions, one request at a time, and recovering when one goes wrong. */
#include <asm/siginfo.h>
#include <asm/signal.h>

#include "dumper/replay/helper/helper.h"

/* A call is given up after this many ticks of processor time without a new reference, or this many
 * in all. */
#define IDLE_TICKS 5
#define MOST_TICKS 500
/* A function that is given up on so often in a row is not called again. */
#define MOST_STRIKES 16
#define STRIKE_SLOTS 251
#define ALLOCATOR_DOMAINS 3

static volatile struct {
    uint64_t request;
    uint64_t first_visit; /* of this request */
    uint64_t visits;
    bool calling;
    uint64_t ticks;
    uint64_t idle_ticks;
    uint64_t visits_at_tick;
    bool has_allocator;
    uint64_t arena_used;
    uint64_t *probed; /* a word that a probe has changed, and what it was */
    uint64_t probed_value;
    struct {
        uint64_t function;
        uint64_t count;
    } strikes[STRIKE_SLOTS];
} now;

static void answer(enum replay_status status, uint64_t value)
{
    now.calling = false;
    uint64_t function = PLAN_REQUESTS[now.request].function;
    volatile __typeof__(now.strikes[0]) *strikes = &now.strikes[function % STRIKE_SLOTS];
    if (status == REPLAY_TOO_SLOW || status == REPLAY_TOO_MANY) {
        strikes->count = strikes->function == function ? strikes->count + 1 : 1;
        strikes->function = function;
    } else if (status == REPLAY_DONE && strikes->function == function) {
        strikes->count = 0;
    }
    if (status != REPLAY_DONE)
        now.visits = now.first_visit;
    if (now.probed != NULL)
        *now.probed = now.probed_value;
    now.probed = NULL;
    ANSWERS[now.request].status = status;
    ANSWERS[now.request].value = value;
    RESULTS->answered = ++now.request;
}

static _Noreturn void abandon(enum replay_status status, uint64_t value)
{
    answer(status, value);
    arch_run_on_stack(calls_run, (void *)STACK_TOP);
}

void calls_on_signal(int signal, const struct siginfo *information)
{
    if (signal != SIGVTALRM) {
        if (!now.calling)
            helper_exit(1);
        abandon(signal == SIGSYS ? REPLAY_SYSTEM_CALL : REPLAY_CRASHED,
                (uint64_t)information->si_addr);
    }
    now.idle_ticks = now.visits == now.visits_at_tick ? now.idle_ticks + 1 : 0;
    now.visits_at_tick = now.visits;
    if (now.calling && (now.idle_ticks > IDLE_TICKS || ++now.ticks > MOST_TICKS))
        abandon(REPLAY_TOO_SLOW, 0);
}

static int visit(uint64_t target, void *unused)
{
    (void)unused;
    if (now.visits >= PLAN->visited_capacity) {
        /* The next helper starts with this request, and with all the room. */
        if (now.first_visit > 0)
            helper_exit(0);
        abandon(REPLAY_TOO_MANY, 0);
    }
    VISITED[now.visits++] = target;
    return 0;
}

/* Python's allocators would need system calls and locks. This one needs neither. Its memory is
 * never reused, so it is zeroed. */
static void *allocate(void *context, size_t size)
{
    (void)context;
    if (size > ARENA_BYTES || ARENA_BYTES - size < now.arena_used + 16)
        return NULL;
    void *block = (void *)(REPLAY_ARENA_AT + now.arena_used);
    now.arena_used += (size + 16) & ~(size_t)15;
    return block;
}

static void *allocate_items(void *context, size_t count, size_t size)
{
    return __builtin_mul_overflow(count, size, &size) ? NULL : allocate(context, size);
}

static void *reallocate(void *context, void *old, size_t size)
{
    volatile char *block = allocate(context, size);
    for (size_t i = 0; block != NULL && old != NULL && i < size; i++)
        block[i] = ((const char *)old)[i];
    return (void *)block;
}

static void release(void *context, void *block)
{
    (void)context;
    (void)block;
}

static void install_allocator(void)
{
    if (now.has_allocator || PLAN->set_allocator == 0)
        return;
    now.has_allocator = true;
    const struct {
        void *context;
        void *(*allocate)(void *, size_t);
        void *(*allocate_items)(void *, size_t, size_t);
        void *(*reallocate)(void *, void *, size_t);
        void (*release)(void *, void *);
    } allocator = {NULL, allocate, allocate_items, reallocate, release};
    for (int domain = 0; domain < ALLOCATOR_DOMAINS; domain++)
        ((void (*)(int, const void *))PLAN->set_allocator)(domain, &allocator);
}

static uint64_t traverse(const struct replay_request *request)
{
    if (request->argument == 0 || ((int (*)(uint64_t))request->argument)(request->object))
        ((int (*)(uint64_t, int (*)(uint64_t, void *), void *))request->function)(request->object,
                                                                                  visit, NULL);
    return now.visits - now.first_visit;
}

static uint64_t call_method(const struct replay_request *request)
{
    install_allocator();
    /* A thread of the target may have had the object locked, and the method would wait for it. */
    volatile uint8_t *mutex = (uint8_t *)(request->object + PLAN->object_mutex);
    if (PLAN->object_mutex != 0 && *mutex != 0)
        *mutex = 0;
    return ((uint64_t(*)(uint64_t, uint64_t, uint64_t, uint64_t))request->function)(
        request->object, request->argument, 0, 0);
}

/* A size has one or two 30-bit digits. */
static uint64_t read_size(uint64_t number)
{
    uint64_t count = *(const uint64_t *)(number + PLAN->int_count) >> PLAN->int_count_shift;
    const uint32_t *digits = (const uint32_t *)(number + PLAN->int_digits);
    return count == 1 ? digits[0] : count == 2 ? digits[0] | (uint64_t)digits[1] << 30 : 0;
}

static uint64_t probe(const struct replay_request *request)
{
    volatile uint64_t *variable = (uint64_t *)request->object;
    now.probed_value = *variable;
    now.probed = (uint64_t *)request->object;
    *variable = REPLAY_BASE;
    return ((uint64_t(*)(void))request->function)() == REPLAY_BASE;
}

static uint64_t perform(const struct replay_request *request)
{
    for (size_t i = 0; i < sizeof PLAN->pokes / sizeof *PLAN->pokes; i++) {
        const struct replay_poke *poke = &PLAN->pokes[i];
        if (poke->bytes == sizeof(uint32_t))
            *(volatile uint32_t *)poke->address = (uint32_t)poke->value;
        else if (poke->bytes == sizeof(uint64_t))
            *(volatile uint64_t *)poke->address = poke->value;
    }
    switch (request->operation) {
    case REPLAY_TRAVERSE:
        return traverse(request);
    case REPLAY_SIZE:
        return read_size(call_method(request));
    case REPLAY_GET:
        return call_method(request);
    default:
        return probe(request);
    }
}

_Noreturn void calls_run(void)
{
    while (now.request < PLAN->request_count) {
        const struct replay_request *request = &PLAN_REQUESTS[now.request];
        uint64_t slot = request->function % STRIKE_SLOTS;
        now.first_visit = now.visits;
        if (now.strikes[slot].function == request->function &&
            now.strikes[slot].count >= MOST_STRIKES) {
            answer(REPLAY_SKIPPED, 0);
            continue;
        }
        now.ticks = now.idle_ticks = 0;
        now.calling = true;
        answer(REPLAY_DONE, perform(request));
    }
    helper_exit(0);
}
