/* What a snapshot says of itself and of its process: the rows of the view `meta`, as one struct
 * that the dumper fills and the analyzer reads. docs/schema.md says what each fact means. */
#ifndef SCHEMA_FACTS_H
#define SCHEMA_FACTS_H

#include "common/base.h"

/* A fact's key in the file is the name of its member. */
#define FACTS(INTEGER, REAL, TEXT)                                                                 \
    INTEGER(format)                                                                                \
    TEXT(pyheapdump_version)                                                                       \
    TEXT(source)                                                                                   \
    REAL(time)                                                                                     \
    TEXT(trigger)                                                                                  \
    INTEGER(pid)                                                                                   \
    INTEGER(parent_pid)                                                                            \
    TEXT(process_key)                                                                              \
    TEXT(executable)                                                                               \
    TEXT(command)                                                                                  \
    TEXT(python_version)                                                                           \
    TEXT(python_build)                                                                             \
    TEXT(layout)                                                                                   \
    INTEGER(rss)                                                                                   \
    INTEGER(pss)                                                                                   \
    INTEGER(private)                                                                               \
    INTEGER(swap)                                                                                  \
    INTEGER(interpreters)                                                                          \
    INTEGER(threads)                                                                               \
    INTEGER(objects)                                                                               \
    INTEGER(references)                                                                            \
    INTEGER(size)                                                                                  \
    INTEGER(native)                                                                                \
    INTEGER(native_files)                                                                          \
    INTEGER(native_stacks)                                                                         \
    INTEGER(library_bytes)                                                                         \
    INTEGER(unknown_bytes)                                                                         \
    INTEGER(estimated_bytes)                                                                       \
    INTEGER(shared_memory)                                                                         \
    INTEGER(garbage_objects)                                                                       \
    INTEGER(garbage_size)                                                                          \
    INTEGER(brief)                                                                                 \
    INTEGER(values)                                                                                \
    REAL(pause_seconds)                                                                            \
    REAL(total_pause_seconds)                                                                      \
    INTEGER(stops)                                                                                 \
    INTEGER(copied_bytes)                                                                          \
    INTEGER(bulk_bytes)                                                                            \
    INTEGER(unreadable_bytes)                                                                      \
    INTEGER(omitted_bytes)                                                                         \
    TEXT(consistency)                                                                              \
    TEXT(partial)                                                                                  \
    INTEGER(gc_enabled)                                                                            \
    INTEGER(gc_threshold0)                                                                         \
    INTEGER(gc_threshold1)                                                                         \
    INTEGER(gc_threshold2)                                                                         \
    INTEGER(gc_count0)                                                                             \
    INTEGER(gc_count1)                                                                             \
    INTEGER(gc_count2)                                                                             \
    INTEGER(gc_collections0)                                                                       \
    INTEGER(gc_collections1)                                                                       \
    INTEGER(gc_collections2)                                                                       \
    INTEGER(gc_epoch)                                                                              \
    INTEGER(gc_frozen)                                                                             \
    INTEGER(gc_garbage)                                                                            \
    TEXT(replay)                                                                                   \
    INTEGER(replayed_objects)                                                                      \
    INTEGER(replay_failures)                                                                       \
    INTEGER(replay_size_failures)                                                                  \
    INTEGER(verified_objects)                                                                      \
    INTEGER(verify_differences)                                                                    \
    INTEGER(census_objects)                                                                        \
    INTEGER(pymalloc_blocks)                                                                       \
    INTEGER(pymalloc_bytes)                                                                        \
    INTEGER(arenas)                                                                                \
    INTEGER(sparse_arenas)                                                                         \
    TEXT(malloc)                                                                                   \
    INTEGER(malloc_in_use)                                                                         \
    INTEGER(malloc_held)                                                                           \
    INTEGER(tracemalloc)                                                                           \
    REAL(watch_seconds)                                                                            \
    REAL(watch_cost_seconds)                                                                       \
    INTEGER(watch_limited)                                                                         \
    INTEGER(sampled_births)                                                                        \
    INTEGER(unread_codes)                                                                          \
    INTEGER(uncompared_bytes)                                                                      \
    INTEGER(guessed_references)                                                                    \
    INTEGER(unexplained_objects)                                                                   \
    INTEGER(unexplained_size)                                                                      \
    INTEGER(overcounted_objects)

/* How the fact `trigger` starts. The last two go on with a size or share, and with a time. */
#define TRIGGER_REQUEST "request"
#define TRIGGER_PEAK "peak"
#define TRIGGER_RSS "rss"
#define TRIGGER_EVERY "every"

#define FACT_INTEGER_MEMBER(name) int64_t name;
#define FACT_REAL_MEMBER(name) double name;
#define FACT_TEXT_MEMBER(name) const char *name;
#define FACT_KNOWN_MEMBER(name) bool name;

/* A fact that is not known is 0 or "", and has no row. The texts belong to the struct. */
struct facts {
    FACTS(FACT_INTEGER_MEMBER, FACT_REAL_MEMBER, FACT_TEXT_MEMBER)
    struct {
        FACTS(FACT_KNOWN_MEMBER, FACT_KNOWN_MEMBER, FACT_KNOWN_MEMBER)
    } known;
};

void facts_init(struct facts *facts);
void facts_free(struct facts *facts);

/* These make a fact known. A text is copied, and escaped. */
#define facts_set(facts, name, value)                                                              \
    ((facts)->name = (__typeof__((facts)->name + 0))(value), (void)((facts)->known.name = true))
#define facts_set_text(facts, name, text)                                                          \
    facts_replace_text(&(facts)->name, &(facts)->known.name, text)
void facts_replace_text(const char **fact, bool *known, const char *text);
/* Adds a sentence to `partial`, which says why the snapshot may lack something. */
void facts_note_partial(struct facts *facts, const char *format, ...) PRINTF_LIKE(2, 3);

/* For the writer and the reader, which go through all the members. */
enum fact_kind {
    FACT_INTEGER,
    FACT_REAL,
    FACT_TEXT,
};

struct fact_slot {
    const char *key;
    enum fact_kind kind;
    bool *known;
    union {
        int64_t *integer;
        double *real;
        const char **text;
    };
};

/* Sets `slot` to the fact with that number, or returns false after the last. */
bool facts_slot(const struct facts *facts, size_t number, struct fact_slot *slot);

#endif
