#include "dumper/native/evidence.h"

/* Two instances can agree by chance. */
#define FEWEST_INSTANCES 3
/* A field that is set in fewer of its kind's instances than one in so many may be padding. */
#define RAREST 4
/* So many pointers in one field to one piece are not all its owners'. */
#define MANY 16

void evidence_init(struct evidence *evidence, struct budget *budget)
{
    *evidence = (struct evidence){.fields.budget = budget, .first_of_kind.budget = budget};
}

void evidence_free(struct evidence *evidence)
{
    vec_free(&evidence->fields);
    map_free(&evidence->first_of_kind);
}

uint32_t evidence_fields(struct evidence *evidence, uint64_t kind, size_t count, bool is_exact)
{
    uint32_t *first = map_entry(&evidence->first_of_kind, hash_mix(kind) + count);
    if (*first == NONE && evidence->fields.count + count < NO_FIELD) {
        *first = (uint32_t)evidence->fields.count;
        for (size_t i = 0; i < count; i++)
            vec_push(
                &evidence->fields,
                (struct field){.is_of_one_kind = is_exact, .wider = NO_FIELD, .first = *first});
    }
    if (*first + count > evidence->fields.count)
        return NO_FIELD;
    evidence->fields.items[*first].instances++;
    return *first;
}

uint32_t evidence_refine(struct evidence *evidence, uint32_t wider, uint64_t kind, size_t count)
{
    size_t before = evidence->fields.count;
    uint32_t first = wider != NO_FIELD ? evidence_fields(evidence, kind, count, true) : NO_FIELD;
    for (size_t i = before; i < evidence->fields.count; i++)
        evidence->fields.items[i].wider = wider + (uint32_t)(i - before);
    return first;
}

void evidence_note_miss(struct evidence *evidence, uint32_t index)
{
    for (; index != NO_FIELD; index = evidence->fields.items[index].wider)
        evidence->fields.items[index].set++;
}

enum aim evidence_note_hit(struct evidence *evidence, uint32_t index, uint64_t offset)
{
    enum aim aim = evidence_aim(offset);
    for (; index != NO_FIELD; index = evidence->fields.items[index].wider) {
        struct field *field = &evidence->fields.items[index];
        field->set++;
        if (aim != AIM_FAR) {
            field->near++;
        } else {
            field->repeated += field->last_offset == 0 || field->last_offset == offset;
            field->last_offset = offset & INT32_MAX;
        }
    }
    return aim;
}

static enum grade grade_by_field(const struct evidence *evidence, uint32_t index, enum aim aim)
{
    struct field field = {.wider = index};
    while (field.set < FEWEST_INSTANCES && field.wider != NO_FIELD)
        field = evidence->fields.items[field.wider];
    uint64_t alike = aim == AIM_FAR ? field.repeated : field.near;
    bool is_rare =
        field.is_of_one_kind && field.set < evidence->fields.items[field.first].instances / RAREST;
    if (field.set >= FEWEST_INSTANCES && !is_rare && 4 * alike >= 3 * (uint64_t)field.set)
        return GRADE_REGULAR;
    bool mostly_misses = field.is_of_one_kind && 2 * alike < field.set;
    return aim == AIM_FAR || mostly_misses ? GRADE_DOUBTFUL : GRADE_PLAIN;
}

static bool is_ungraded(uint8_t form, enum aim *aim)
{
    *aim = (enum aim)(grade_of(form) - GRADE_FAINT - 1);
    return grade_of(form) > GRADE_FAINT;
}

/* Whoever frees a block must know its start. So a pointer to its inside is only a view or a
 * leftover, where one to its start has as much evidence. */
void evidence_grade(const struct evidence *evidence, struct graph *graph, struct budget *budget)
{
    /* By piece: how many grades above doubtful the best pointer to its start is. */
    AUTO_FREE uint8_t *start_merit = NEW_ARRAY(budget, uint8_t, graph->node_count);
    enum aim aim;
    for (uint32_t edge = 0; edge < graph_edge_count(graph); edge++) {
        if (!is_ungraded(graph->form[edge], &aim) || aim != AIM_START)
            continue;
        enum grade grade = grade_by_field(evidence, graph->label[edge], aim);
        uint8_t *merit = &start_merit[graph->target[edge]];
        *merit = MAX(*merit, (uint8_t)(GRADE_DOUBTFUL - grade));
        graph->form[edge] = grade_form(grade);
    }
    for (uint32_t edge = 0; edge < graph_edge_count(graph); edge++) {
        if (!is_ungraded(graph->form[edge], &aim))
            continue;
        enum grade grade = grade_by_field(evidence, graph->label[edge], aim);
        bool is_outdone = start_merit[graph->target[edge]] >= GRADE_DOUBTFUL - grade;
        graph->form[edge] = grade_form(is_outdone ? GRADE_DOUBTFUL : grade);
    }
}

void evidence_mark_many(const struct evidence *evidence, struct graph *graph, struct budget *budget)
{
    AUTO_FREE uint8_t *pointers = NEW_ARRAY(budget, uint8_t, graph->node_count); /* up to MANY */
    AUTO_MAP counts = {.budget = budget}; /* by piece and field: one less than there are */
    uint32_t edges = graph_edge_count(graph);
    for (uint32_t edge = 0; edge < edges; edge++)
        pointers[graph->target[edge]] += pointers[graph->target[edge]] < MANY;
    for (int is_counted = 0; is_counted <= 1; is_counted++) {
        for (uint32_t edge = 0; edge < edges; edge++) {
            uint32_t field = graph->label[edge];
            if (pointers[graph->target[edge]] < MANY || field == NO_FIELD)
                continue;
            if (evidence->fields.items[field].wider != NO_FIELD)
                field = evidence->fields.items[field].wider;
            uint32_t *count = map_entry(&counts, (uint64_t)graph->target[edge] << 32 | field);
            if (!is_counted)
                ++*count;
            else if (*count + 1 >= MANY)
                graph->form[edge] |= FORM_ONE_OF_MANY;
        }
    }
}

void evidence_find_contexts(const struct evidence *evidence, const struct graph *graph,
                            uint32_t *context, uint32_t piece_count)
{
    const struct field *fields = evidence->fields.items;
    for (uint32_t piece = 0; piece < piece_count; piece++)
        context[piece] = NO_FIELD;
    for (uint32_t edge = 0; edge < graph_edge_count(graph); edge++) {
        uint32_t *best = &context[graph->target[edge]];
        uint32_t field = graph->label[edge];
        if (grade_of(graph->form[edge]) <= GRADE_REGULAR && field != NO_FIELD &&
            (*best == NO_FIELD || fields[field].set > fields[*best].set))
            *best = field;
    }
}

void evidence_start_again(struct evidence *evidence)
{
    vec_each (field, &evidence->fields)
        *field = (struct field){
            .is_of_one_kind = field->is_of_one_kind, .wider = field->wider, .first = field->first};
}
