#include "dumper/target/registers.h"

uint64_t registers_thread_pointer(const vec_threads *threads, uint64_t ident)
{
    vec_each (thread, threads) {
        uint64_t pointer = arch_thread_pointer(&thread->registers);
        if (pointer != 0 && pointer - ident <= ARCH_MOST_THREAD_BYTES)
            return pointer;
    }
    return 0;
}
