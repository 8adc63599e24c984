#include "analyzer/analysis/objects/typical.h"

/* Each object of the sample is compared with all the others. */
#define DENSITY 4

uint32_t typical_object(struct snapshot *snapshot, uint32_t holder)
{
    AUTO_VEC vec_u32 sample = snapshot_holder_sample(snapshot, holder, DENSITY);
    AUTO_VEC VEC(struct object_row) rows = {0};
    vec_each (object, &sample)
        vec_push(&rows, snapshot_object(snapshot, *object));
    const struct object_row *heaviest = NULL;
    int64_t most = 0;
    vec_each (row, &rows) {
        int64_t bytes = 0;
        vec_each (other, &rows)
            bytes += string_equal(row->type, other->type) ? other->size : 0;
        heaviest = bytes > most ? row : heaviest;
        most = MAX(most, bytes);
    }
    /* The one in the middle of those bytes is no odd one out. */
    int64_t passed = 0;
    for (size_t i = 0; i < rows.count && heaviest != NULL; i++) {
        passed += string_equal(heaviest->type, rows.items[i].type) ? rows.items[i].size : 0;
        if (passed > most / 2)
            return rows.items[i].id;
    }
    return NONE;
}
