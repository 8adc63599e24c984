#include "analyzer/cli/invocation.h"

#include "analyzer/render/render.h"
#include "analyzer/wording/series.h"

static void say_choice(const vec_files *files, bool is_pair)
{
    AUTO_TEXT names = {0};
    for (size_t i = files->count - 1 - is_pair; i < files->count; i++)
        text_append_argument(&names, files->items[i]);
    fprintf(stderr, "pyheapq: reading%s\n", text_string(&names));
}

static bool choose_in_directories(struct invocation *invocation, struct error *error)
{
    CLEANUP(files_free) vec_files given = invocation->files;
    vec_files *files = &invocation->files;
    *files = (vec_files){0};
    bool wants_pair = given.count < invocation->command->snapshots.least;
    vec_each (file, &given) {
        if (!directory_exists(*file)) {
            vec_push(files, memory_copy_string(*file));
        } else if (directory_choose(*file, wants_pair, files, error)) {
            say_choice(files, wants_pair);
        } else {
            if (given.count == 2)
                directory_offer_pairs(given.items[0], given.items[1], error);
            return false;
        }
    }
    return true;
}

bool invocation_answer(struct invocation *invocation, struct answer *answer, struct error *error)
{
    struct request *request = &invocation->request;
    if (!choose_in_directories(invocation, error))
        return false;
    vec_each (file, &invocation->files) {
        vec_push(&request->snapshots, (struct snapshot){0});
        if (!snapshot_open(vec_last(&request->snapshots), *file, &request->routes, error))
            return false;
        if (!invocation->command->takes_brief &&
            !snapshot_check_is_full(vec_last(&request->snapshots), invocation->command->name,
                                    error))
            return false;
        warn_if_partial(answer, vec_last(&request->snapshots));
    }
    answer->command = invocation->command->name;
    answer->for_readers = invocation->render == render_table;
    bool done = invocation->command->run(request, answer, error);
    /* Damage comes first: it is the likely cause of any other failure. */
    if (!request_check_reads(request, error))
        return false;
    if (!done && error->status == EXIT_USAGE)
        error_add_remedy(error, "Usage: pyheapq %s %s", answer->command,
                         invocation->command->usage);
    return done;
}

void invocation_free(struct invocation *invocation)
{
    files_free(&invocation->files);
    vec_each (snapshot, &invocation->request.snapshots)
        snapshot_close(snapshot);
    vec_free(&invocation->request.snapshots);
    routes_free(&invocation->request.routes);
    vec_free(&invocation->request.arguments);
}
