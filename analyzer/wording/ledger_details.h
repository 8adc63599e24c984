/* The tables that break the ledger's categories down. */
#ifndef ANALYZER_WORDING_LEDGER_DETAILS_H
#define ANALYZER_WORDING_LEDGER_DETAILS_H

#include "analyzer/analysis/process/residence.h"
#include "analyzer/render/answer.h"

/* `brief` and `limit` are as for list_ledger. */
void list_ledger_details(struct answer *answer, struct snapshot *snapshot,
                         const struct residence *residence, bool brief, size_t limit);

#endif
