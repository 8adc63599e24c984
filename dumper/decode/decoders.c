#include "dumper/decode/decoders.h"

static const struct decoder decoders[] = {
    {"object", FAMILY_OTHER, DECODER_LEAF, NULL},
    {"str", FAMILY_STR, DECODER_LEAF | DECODER_SIZED, decode_str},
    {"bytes", FAMILY_BYTES, DECODER_LEAF | DECODER_SIZED, decode_bytes},
    {"int", FAMILY_INT, DECODER_LEAF | DECODER_SIZED, decode_int},
    {"float", FAMILY_FLOAT, DECODER_LEAF, NULL},
    {"complex", FAMILY_OTHER, DECODER_LEAF, NULL},

    {"tuple", FAMILY_TUPLE, DECODER_SIZED, decode_tuple},
    {"list", FAMILY_LIST, DECODER_SIZED, decode_list},
    {"set", FAMILY_SET, DECODER_SIZED, decode_set},
    {"frozenset", FAMILY_SET, DECODER_SIZED, decode_set},
    {"dict", FAMILY_DICT, DECODER_SIZED, decode_dict},
    {"frozendict", FAMILY_DICT, 0, decode_dict},

    {"type", FAMILY_TYPE, DECODER_SIZED | DECODER_HIDES, decode_type},
    {"module", FAMILY_MODULE, DECODER_OPEN | DECODER_HIDES, decode_module},
    {"function", FAMILY_FUNCTION, 0, decode_function},
    {"code", FAMILY_CODE, DECODER_HIDES, decode_code},
    {"method", FAMILY_OTHER, 0, decode_method},
    {"builtin_function_or_method", FAMILY_BUILTIN_FUNCTION, 0, decode_builtin_function},
    {"builtin_method", FAMILY_BUILTIN_FUNCTION, 0, decode_builtin_method},
    {"method_descriptor", FAMILY_OTHER, DECODER_HIDES, decode_descriptor},
    {"classmethod_descriptor", FAMILY_OTHER, DECODER_HIDES, decode_descriptor},
    {"wrapper_descriptor", FAMILY_OTHER, DECODER_HIDES, decode_descriptor},
    {"member_descriptor", FAMILY_OTHER, DECODER_HIDES, decode_descriptor},
    {"getset_descriptor", FAMILY_OTHER, DECODER_HIDES, decode_descriptor},
    {"cell", FAMILY_CELL, 0, decode_cell},
    {"weakref", FAMILY_OTHER, 0, decode_weakref},
    {"weakproxy", FAMILY_OTHER, 0, decode_weakref},
    {"weakcallableproxy", FAMILY_OTHER, 0, decode_weakref},
    {"weakref.ReferenceType", FAMILY_OTHER, 0, decode_weakref},
    {"weakref.ProxyType", FAMILY_OTHER, 0, decode_weakref},
    {"weakref.CallableProxyType", FAMILY_OTHER, 0, decode_weakref},

    {"frame", FAMILY_FRAME, DECODER_SIZED, decode_frame},
    {"generator", FAMILY_GENERATOR, DECODER_SIZED, decode_generator},
    {"coroutine", FAMILY_GENERATOR, DECODER_SIZED, decode_coroutine},
    {"async_generator", FAMILY_GENERATOR, DECODER_SIZED, decode_async_generator},
    {"greenlet.greenlet", FAMILY_OTHER, DECODER_OPEN, decode_greenlet},
    {"BaseException", FAMILY_OTHER, 0, decode_exception},
    {"traceback", FAMILY_OTHER, 0, decode_traceback},

    {"bytearray", FAMILY_BYTEARRAY, DECODER_SIZED, decode_bytearray},
    {"memoryview", FAMILY_OTHER, 0, decode_memoryview},
    {"managedbuffer", FAMILY_OTHER, 0, decode_managed_buffer},
    {"array.array", FAMILY_OTHER, 0, decode_array},
    {"_io.BytesIO", FAMILY_OTHER, DECODER_OPEN, decode_bytes_io},
    {"numpy.ndarray", FAMILY_OTHER, 0, decode_ndarray},

    {"collections.deque", FAMILY_DEQUE, DECODER_OPEN | DECODER_UNSIZED | DECODER_CONTAINER,
     decode_deque},
    {"functools._lru_cache_wrapper", FAMILY_LRU_CACHE, DECODER_OPEN | DECODER_CONTAINER,
     decode_lru_cache},
    {"functools._lru_list_elem", FAMILY_LRU_LINK, 0, NULL}, /* its cache has its references */
    {"Context", FAMILY_CONTEXT, 0, decode_context},
    {"_contextvars.Context", FAMILY_CONTEXT, 0, decode_context},
    {"ContextVar", FAMILY_CONTEXT_VARIABLE, 0, decode_context_variable},
    {"_contextvars.ContextVar", FAMILY_CONTEXT_VARIABLE, 0, decode_context_variable},
    {"hamt", FAMILY_OTHER, 0, decode_hamt},
    {"hamt_bitmap_node", FAMILY_OTHER, 0, decode_hamt_node},
    {"hamt_collision_node", FAMILY_OTHER, 0, decode_hamt_node},
    {"_asyncio.Task", FAMILY_TASK, DECODER_OPEN, NULL},
    {"_asyncio.Future", FAMILY_FUTURE, DECODER_OPEN, NULL},
    {"_thread._local", FAMILY_THREAD_LOCAL, DECODER_OPEN, NULL},
};

const struct decoder *decoder_find(const char *c_name)
{
    for (size_t i = 0; i < COUNT_OF(decoders); i++)
        if (string_equal(decoders[i].name, c_name))
            return &decoders[i];
    return NULL;
}

static const struct describer describers[] = {
    {"torch._C.TensorBase", describe_tensor},
    {"torch._C._TensorBase", describe_tensor},
};

const struct describer *describer_find(const char *c_name)
{
    for (size_t i = 0; i < COUNT_OF(describers); i++)
        if (string_equal(describers[i].name, c_name))
            return &describers[i];
    return NULL;
}
