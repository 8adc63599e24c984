#include "dumper/pipeline/thrashing.h"

#include <sys/mman.h>
#include <sys/resource.h>

#include "common/base.h"
#include "dumper/arch/arch.h"

/* A dump that fits its cache reads what it put on disk up to about twelve times over, and by the
 * page up to six. */
#define FACTOR 20
#define FACTOR_BY_THE_PAGE 10
#define LEAST_THRASHING (256 * MIB)
/* A new mapping starts with read-ahead, so the advice is repeated after so much reading. */
#define READ_BETWEEN_ADVICE (16 * MIB)

uint64_t thrashing_count_bytes_read(void)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_SELF, &usage);
    return (uint64_t)usage.ru_inblock * 512;
}

bool thrashing_is_hopeless(struct thrashing *thrashing, uint64_t read, uint64_t on_disk)
{
    uint64_t factor = thrashing->is_by_the_page ? FACTOR_BY_THE_PAGE : FACTOR;
    if (read - thrashing->read_before > factor * on_disk + LEAST_THRASHING) {
        if (thrashing->is_by_the_page)
            return true;
        *thrashing = (struct thrashing){.read_before = read, .is_by_the_page = true};
    }
    if (thrashing->is_by_the_page && read - thrashing->read_when_advised >= READ_BETWEEN_ADVICE) {
        /* Linux advises every mapping in the range, and then fails because of the gaps. */
        madvise(NULL, (size_t)1 << ARCH_ADDRESS_BITS, MADV_RANDOM);
        thrashing->read_when_advised = read;
    }
    return false;
}
