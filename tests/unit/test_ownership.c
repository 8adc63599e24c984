/* The rule of ownership, and the grading of pointers, on graphs that are made by hand. */
#include "dumper/native/evidence.h"
#include "tests/unit/unit.h"

enum {
    PIECES = 200,
    LIBRARY = PIECES,
    A,
    B,
    C,
    NODES,
};

struct made {
    VEC(struct added_edge) edges;
    struct graph graph;
    struct evidence evidence;
    struct ownership ownership;
};

static void made_free(struct made *made)
{
    vec_free(&made->edges);
    graph_free(&made->graph);
    evidence_free(&made->evidence);
    ownership_free(&made->ownership);
}

#define START(made) CLEANUP(made_free) struct made made = {0}

static void point(struct made *made, uint32_t from, uint32_t to, enum grade grade)
{
    vec_push(&made->edges, (struct added_edge){from, to, NO_FIELD, grade_form(grade)});
}

/* A word of an instance that leads so far into a piece, and is graded by the evidence. */
static void hit(struct made *made, uint32_t from, uint32_t field, uint32_t to, uint64_t offset)
{
    uint8_t form = evidence_form(evidence_note_hit(&made->evidence, field, offset));
    vec_push(&made->edges, (struct added_edge){from, to, field, form});
}

/* Counts an instance of a kind with one field. */
static uint32_t instance(struct made *made, uint64_t kind, bool is_exact)
{
    return evidence_fields(&made->evidence, kind, 1, is_exact);
}

static void judge(struct made *made)
{
    made->graph = (struct graph){NODES, .first = NEW_ARRAY(NULL, uint32_t, NODES + 1)};
    graph_add_edges(&made->graph, made->edges.items, made->edges.count, NULL);
    evidence_grade(&made->evidence, &made->graph, NULL);
    evidence_mark_many(&made->evidence, &made->graph, NULL);
    ownership_compute(&made->ownership, &made->graph, PIECES, A, NULL);
}

static enum grade grade_from(const struct made *made, uint32_t node)
{
    return grade_of(made->graph.form[made->graph.first[node]]);
}

/* The roots that own or use the piece, as a bit for each. */
static unsigned users_of(const struct made *made, uint32_t piece)
{
    const struct ownership *ownership = &made->ownership;
    unsigned users = 0;
    AUTO_VEC vec_u32 pending = {0};
    if (ownership->owner[piece] != NONE)
        vec_push(&pending, ownership->owner[piece]);
    while (pending.count > 0) {
        uint32_t owner = vec_pop(&pending);
        assert_in_range(owner, LIBRARY, NONE - 1);
        if (owner >= LIBRARY && owner < NODES) {
            users |= 1U << (owner - LIBRARY);
            continue;
        }
        for (size_t i = 0; i < ownership_user_count(ownership, owner); i++) {
            assert_true(ownership_user(ownership, owner, i) < owner);
            vec_push(&pending, ownership_user(ownership, owner, i));
        }
    }
    return users;
}

#define ONLY(root) (1U << ((root)-LIBRARY))

TEST(the_nearest_root_owns_a_piece_and_equally_near_objects_share_it)
{
    START(made);
    point(&made, A, 0, GRADE_PLAIN);
    point(&made, B, 1, GRADE_PLAIN);
    point(&made, 1, 0, GRADE_PLAIN);
    point(&made, 0, 2, GRADE_PLAIN);
    point(&made, 1, 2, GRADE_PLAIN);
    point(&made, 2, 3, GRADE_PLAIN);
    point(&made, 4, 3, GRADE_REGULAR);
    judge(&made);
    assert_int_equal(users_of(&made, 0), ONLY(A));
    assert_int_equal(users_of(&made, 2), ONLY(A) | ONLY(B));
    assert_int_equal(made.ownership.owner[3], made.ownership.owner[2]);
    assert_int_equal(users_of(&made, 4), 0);
}

TEST(a_regular_pointer_shares_a_piece_from_however_far)
{
    START(made);
    point(&made, A, 0, GRADE_PLAIN);
    point(&made, B, 1, GRADE_PLAIN);
    point(&made, 1, 2, GRADE_PLAIN);
    point(&made, 2, 0, GRADE_REGULAR);
    point(&made, C, 3, GRADE_DOUBTFUL);
    point(&made, 3, 0, GRADE_REGULAR);
    judge(&made);
    assert_int_equal(users_of(&made, 0), ONLY(A) | ONLY(B));
}

TEST(a_long_sure_way_beats_a_doubtful_pointer_and_that_a_stacks)
{
    START(made);
    point(&made, A, 0, GRADE_PLAIN);
    for (uint32_t i = 0; i < 50; i++)
        point(&made, i, i + 1, GRADE_PLAIN);
    point(&made, B, 50, GRADE_DOUBTFUL);
    point(&made, 50, 51, GRADE_DOUBTFUL);
    point(&made, C, 51, GRADE_FAINT);
    point(&made, C, 52, GRADE_FAINT);
    judge(&made);
    assert_int_equal(users_of(&made, 50), ONLY(A));
    assert_int_equal(users_of(&made, 51), ONLY(A));
    assert_int_equal(users_of(&made, 52), ONLY(C));
    assert_true(made.ownership.is_sure[50] && !made.ownership.is_sure[51]);
}

TEST(a_piece_that_points_back_to_its_object_is_that_ones_alone)
{
    START(made);
    point(&made, A, 0, GRADE_BINDING);
    point(&made, B, 0, GRADE_REGULAR);
    judge(&made);
    assert_int_equal(users_of(&made, 0), ONLY(A));
}

TEST(an_object_that_only_c_code_holds_does_not_take_what_holds_it)
{
    START(made);
    point(&made, A, 0, GRADE_BINDING);
    for (uint32_t i = 0; i < 5; i++)
        point(&made, i, i + 1, GRADE_PLAIN);
    point(&made, B, 5, GRADE_HELD);
    point(&made, 5, 4, GRADE_PLAIN);
    point(&made, 5, 6, GRADE_PLAIN);
    point(&made, C, 7, GRADE_HELD);
    judge(&made);
    assert_int_equal(users_of(&made, 4), ONLY(A));
    assert_int_equal(users_of(&made, 6), ONLY(B));
    assert_int_equal(users_of(&made, 7), ONLY(C));
}

TEST(a_library_keeps_what_it_is_nearer_to_and_loses_a_tie)
{
    START(made);
    point(&made, LIBRARY, 0, GRADE_PLAIN);
    point(&made, LIBRARY, 1, GRADE_PLAIN);
    point(&made, A, 1, GRADE_PLAIN);
    point(&made, 1, 0, GRADE_REGULAR);
    point(&made, 0, 2, GRADE_PLAIN); /* it may be stale */
    point(&made, 1, 3, GRADE_PLAIN);
    point(&made, 3, 2, GRADE_REGULAR);
    judge(&made);
    assert_int_equal(users_of(&made, 0), ONLY(LIBRARY));
    assert_int_equal(users_of(&made, 1), ONLY(A));
    assert_int_equal(users_of(&made, 2), ONLY(A));
}

TEST(a_stale_pointer_to_one_node_does_not_get_the_tree)
{
    START(made);
    const uint32_t document = 3;
    point(&made, A, 0, GRADE_PLAIN);
    for (uint32_t i = 0; i < 100; i++) {
        point(&made, i, i + 1, GRADE_REGULAR);
        if (i > document)
            hit(&made, i, instance(&made, 8, true), document, 0);
    }
    point(&made, B, 50, GRADE_PLAIN);
    judge(&made);
    uint32_t taken = 0;
    for (uint32_t i = 0; i < 100; i++)
        taken += users_of(&made, i) != ONLY(A);
    assert_in_range(taken, 1, 5);
    assert_int_equal(users_of(&made, document), ONLY(A));
}

TEST(a_list_of_all_handles_does_not_join_their_owners)
{
    START(made);
    for (uint32_t handle = 0; handle < 3; handle++) {
        point(&made, A + handle, handle, GRADE_REGULAR);
        point(&made, handle, (handle + 1) % 3, GRADE_REGULAR);
        point(&made, handle, 10 + handle, GRADE_REGULAR);
    }
    judge(&made);
    for (uint32_t handle = 0; handle < 3; handle++)
        assert_int_equal(users_of(&made, 10 + handle), ONLY(A + handle));
}

TEST(a_field_is_regular_if_it_hits_in_most_instances)
{
    START(made);
    for (uint32_t i = 0; i < 8; i++) {
        hit(&made, i, instance(&made, 8, true), 100 + i, 0);
        hit(&made, 10 + i, instance(&made, 16, true), 110 + i, 4096);
        hit(&made, 20 + i, instance(&made, 24, true), 120 + i, 4096 + i * sizeof(uint64_t));
        evidence_note_miss(&made.evidence, instance(&made, 32, true));
        evidence_note_miss(&made.evidence, instance(&made, 40, false));
    }
    hit(&made, 30, instance(&made, 32, true), 130, 0);
    hit(&made, 40, instance(&made, 40, false), 140, 0);
    hit(&made, 50, instance(&made, 48, true), 150, 8);
    for (uint32_t i = 0; i < 40; i++)
        instance(&made, 56, true);
    for (uint32_t i = 0; i < 3; i++)
        hit(&made, 60 + i, instance(&made, 56, true), 160 + i, 0);
    judge(&made);
    assert_int_equal(grade_from(&made, 0), GRADE_REGULAR);
    assert_int_equal(grade_from(&made, 10), GRADE_REGULAR);  /* to a member of a struct */
    assert_int_equal(grade_from(&made, 20), GRADE_DOUBTFUL); /* to anywhere */
    assert_int_equal(grade_from(&made, 30), GRADE_DOUBTFUL); /* it mostly misses */
    assert_int_equal(grade_from(&made, 40), GRADE_PLAIN);    /* so do others of its size */
    assert_int_equal(grade_from(&made, 50), GRADE_PLAIN);    /* the only one */
    assert_int_equal(grade_from(&made, 60), GRADE_PLAIN);    /* it is mostly unset */
}

/* Each compressor's next_out leads as far into the state of the one that was made next. */
TEST(a_pointer_to_the_inside_loses_to_one_to_the_start)
{
    START(made);
    for (uint32_t i = 0; i < 3; i++) {
        point(&made, A + i, i, GRADE_REGULAR);
        hit(&made, i, instance(&made, 8, true), 10 + i, 0);
        hit(&made, A + i, instance(&made, 17, true), 10 + (i + 1) % 3, 40);
    }
    judge(&made);
    for (uint32_t i = 0; i < 3; i++)
        assert_int_equal(users_of(&made, 10 + i), ONLY(A + i));
}

TEST(a_narrow_kind_speaks_for_itself_once_it_has_enough_instances)
{
    START(made);
    for (uint32_t i = 0; i < 20; i++)
        evidence_note_miss(&made.evidence, instance(&made, 0, false));
    for (uint32_t i = 0; i < 4; i++)
        hit(&made, i, evidence_refine(&made.evidence, instance(&made, 0, false), 7, 1), 100 + i, 0);
    hit(&made, 10, evidence_refine(&made.evidence, instance(&made, 0, false), 11, 1), 110, 0);
    judge(&made);
    assert_int_equal(grade_from(&made, 0), GRADE_REGULAR);
    assert_int_equal(grade_from(&made, 10), GRADE_PLAIN);
}

TEST(in_any_graph_just_the_pieces_that_roots_lead_to_are_owned_and_by_such_roots)
{
    for (uint64_t round = 0, seed = 0; round < 200; round++) {
        START(made);
        for (uint32_t count = random_below(&seed, 4 * PIECES); count > 0; count--) {
            uint32_t from = random_below(&seed, 20) == 0 ? LIBRARY + random_below(&seed, 4)
                                                         : random_below(&seed, PIECES);
            uint32_t to = random_below(&seed, PIECES);
            const enum grade grades[] = {GRADE_REGULAR, GRADE_PLAIN, GRADE_DOUBTFUL, GRADE_FAINT};
            if (from != to)
                point(&made, from, to, grades[random_below(&seed, COUNT_OF(grades))]);
        }
        judge(&made);
        unsigned leading[NODES] = {0};
        for (uint32_t root = LIBRARY; root < NODES; root++)
            leading[root] = ONLY(root);
        for (bool changed = true; changed;) {
            changed = false;
            vec_each (edge, &made.edges) {
                changed |= (leading[edge->source] & ~leading[edge->target]) != 0;
                leading[edge->target] |= leading[edge->source];
            }
        }
        for (uint32_t piece = 0; piece < PIECES; piece++) {
            assert_int_equal(users_of(&made, piece) != 0, leading[piece] != 0);
            assert_int_equal(users_of(&made, piece) & ~leading[piece], 0);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_nearest_root_owns_a_piece_and_equally_near_objects_share_it),
        cmocka_unit_test(a_regular_pointer_shares_a_piece_from_however_far),
        cmocka_unit_test(a_long_sure_way_beats_a_doubtful_pointer_and_that_a_stacks),
        cmocka_unit_test(a_piece_that_points_back_to_its_object_is_that_ones_alone),
        cmocka_unit_test(an_object_that_only_c_code_holds_does_not_take_what_holds_it),
        cmocka_unit_test(a_library_keeps_what_it_is_nearer_to_and_loses_a_tie),
        cmocka_unit_test(a_stale_pointer_to_one_node_does_not_get_the_tree),
        cmocka_unit_test(a_list_of_all_handles_does_not_join_their_owners),
        cmocka_unit_test(a_field_is_regular_if_it_hits_in_most_instances),
        cmocka_unit_test(a_pointer_to_the_inside_loses_to_one_to_the_start),
        cmocka_unit_test(a_narrow_kind_speaks_for_itself_once_it_has_enough_instances),
        cmocka_unit_test(
            in_any_graph_just_the_pieces_that_roots_lead_to_are_owned_and_by_such_roots),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
