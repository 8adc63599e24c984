#include "dumper/native/native.h"

void native_find(struct native *native, struct inventory *inventory,
                 const struct survey_input *survey, const struct runtime_state *state,
                 const struct audit *audit)
{
    native->inventory = inventory;
    survey_pieces(&native->registry, survey);
    struct pointers *pointers = &native->pointers;
    pointers_find(pointers, &(struct pointers_input){inventory, &native->registry, state,
                                                     survey->heap, audit_surplus(audit)});
    ownership_compute(&native->ownership, &pointers->graph, pointers->first_root,
                      pointers->first_object, inventory->image->budget);
}

void native_free(struct native *native)
{
    ownership_free(&native->ownership);
    pointers_free(&native->pointers);
    registry_free(&native->registry);
}
