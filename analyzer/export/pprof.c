/* The profile takes only two of protobuf's wire types, so it is encoded here. The field numbers
 * are those of pprof's profile.proto. */
#include <zlib.h>

#include "analyzer/export/export.h"
#include "analyzer/export/profile.h"
#include "common/format.h"
#include "schema/read/traces.h"

enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE = 2,
    PROFILE_MAPPING = 3,
    PROFILE_LOCATION = 4,
    PROFILE_FUNCTION = 5,
    PROFILE_STRING = 6,
    PROFILE_TIME = 9,
    PROFILE_PERIOD_TYPE = 11,
    PROFILE_PERIOD = 12,
    PROFILE_COMMENT = 13,
    PROFILE_DEFAULT_SAMPLE_TYPE = 14,
    VALUE_TYPE_NAME = 1,
    VALUE_TYPE_UNIT = 2,
    SAMPLE_LOCATIONS = 1,
    SAMPLE_VALUES = 2,
    SAMPLE_LABEL = 3,
    LABEL_NAME = 1,
    LABEL_TEXT = 2,
    MAPPING_ID = 1,
    MAPPING_FILE = 5,
    MAPPING_HAS_FUNCTIONS = 7,
    LOCATION_ID = 1,
    LOCATION_MAPPING = 2,
    LOCATION_LINE = 4,
    LINE_FUNCTION = 1,
    LINE_NUMBER = 2,
    FUNCTION_ID = 1,
    FUNCTION_NAME = 2,
    FUNCTION_FILE = 4,
};

enum {
    WIRE_VARINT = 0,
    WIRE_BYTES = 2,
    ONLY_MAPPING = 1
};

static void put_varint(struct text *message, uint64_t value)
{
    do {
        uint8_t byte = (value & 0x7f) | (value > 0x7f ? 0x80 : 0);
        text_append_bytes(message, &byte, 1);
        value >>= 7;
    } while (value != 0);
}

static void put_integer(struct text *message, unsigned field, uint64_t value)
{
    put_varint(message, field << 3 | WIRE_VARINT);
    put_varint(message, value);
}

static void put_bytes(struct text *message, unsigned field, const char *bytes, size_t length)
{
    put_varint(message, field << 3 | WIRE_BYTES);
    put_varint(message, length);
    text_append_bytes(message, bytes, length);
}

/* Empties `inner`, for the next use. */
static void put_message(struct text *message, unsigned field, struct text *inner)
{
    put_bytes(message, field, text_string(inner), text_length(inner));
    text_truncate(inner, 0);
}

static void put_value_type(struct text *encoded, unsigned field, struct profile *profile,
                           const char *name, const char *unit)
{
    AUTO_TEXT type = {0};
    put_integer(&type, VALUE_TYPE_NAME, profile_string(profile, name));
    put_integer(&type, VALUE_TYPE_UNIT, profile_string(profile, unit));
    put_message(encoded, field, &type);
}

static void put_label(struct text *sample, uint32_t name, uint32_t text)
{
    AUTO_TEXT label = {0};
    put_integer(&label, LABEL_NAME, name);
    put_integer(&label, LABEL_TEXT, text);
    if (text != 0)
        put_message(sample, SAMPLE_LABEL, &label);
}

/* With `total`, the sum of sizes and native bytes is a type too, and the default one. */
static void put_samples(struct text *encoded, struct profile *profile, bool total)
{
    bool native = false;
    vec_each (sample, &profile->samples)
        native |= sample->measure.native > 0;
    put_value_type(encoded, PROFILE_SAMPLE_TYPE, profile, "inuse_objects", "count");
    put_value_type(encoded, PROFILE_SAMPLE_TYPE, profile, "inuse_space", "bytes");
    if (native)
        put_value_type(encoded, PROFILE_SAMPLE_TYPE, profile, "native_space", "bytes");
    if (total)
        put_value_type(encoded, PROFILE_SAMPLE_TYPE, profile, "total_space", "bytes");
    put_integer(encoded, PROFILE_DEFAULT_SAMPLE_TYPE,
                profile_string(profile, total ? "total_space" : "inuse_space"));

    AUTO_TEXT message = {0};
    AUTO_TEXT packed = {0};
    vec_each (sample, &profile->samples) {
        for (size_t i = 0; i < sample->depth; i++)
            put_varint(&packed, profile->links.items[sample->first + i] + 1);
        put_message(&message, SAMPLE_LOCATIONS, &packed);
        put_varint(&packed, (uint64_t)sample->measure.count);
        put_varint(&packed, (uint64_t)sample->measure.size);
        if (native)
            put_varint(&packed, (uint64_t)sample->measure.native);
        if (total)
            put_varint(&packed, (uint64_t)measure_weight(&sample->measure));
        put_message(&message, SAMPLE_VALUES, &packed);
        put_label(&message, profile_string(profile, "type"), sample->type);
        put_label(&message, profile_string(profile, "holder"), sample->holder);
        if (sample->samples > 0)
            put_label(&message, profile_string(profile, "sampled"),
                      profile_string(profile, format_count(sample->samples).text));
        put_message(encoded, PROFILE_SAMPLE, &message);
    }
}

/* A function has no system name. If that equalled its name, pprof would take it for C++ and strip
 * whatever is in <> or (). */
static void put_frames(struct text *encoded, const struct profile *profile)
{
    AUTO_TEXT message = {0};
    AUTO_TEXT line = {0};
    for (uint32_t id = 1; id <= intern_count(&profile->frames); id++) {
        struct profile_frame frame = profile_frame(profile, id - 1);
        put_integer(&line, LINE_FUNCTION, id);
        put_integer(&line, LINE_NUMBER, frame.line);
        put_integer(&message, LOCATION_ID, id);
        put_integer(&message, LOCATION_MAPPING, ONLY_MAPPING);
        put_message(&message, LOCATION_LINE, &line);
        put_message(encoded, PROFILE_LOCATION, &message);
        put_integer(&message, FUNCTION_ID, id);
        put_integer(&message, FUNCTION_NAME, frame.name);
        put_integer(&message, FUNCTION_FILE, frame.file);
        put_message(encoded, PROFILE_FUNCTION, &message);
    }
}

static void put_process(struct text *encoded, struct profile *profile, struct snapshot *snapshot)
{
    AUTO_TEXT mapping = {0};
    put_integer(&mapping, MAPPING_ID, ONLY_MAPPING);
    put_integer(&mapping, MAPPING_FILE, profile_string(profile, snapshot->facts.executable));
    put_integer(&mapping, MAPPING_HAS_FUNCTIONS, true);
    put_message(encoded, PROFILE_MAPPING, &mapping);
    put_integer(encoded, PROFILE_TIME, (uint64_t)(int64_t)snapshot->facts.time * 1000000000);
    put_value_type(encoded, PROFILE_PERIOD_TYPE, profile, "space", "bytes");
    put_integer(encoded, PROFILE_PERIOD, 1);
}

static void write_gzipped(const struct text *content, FILE *out)
{
    enum {
        GZIP_WINDOW = MAX_WBITS + 16,
        CHUNK = 65536
    };
    z_stream stream = {.next_in = (Bytef *)content->bytes.items};
    if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW, MAX_MEM_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        memory_exhausted();
    for (int status = Z_OK; status == Z_OK;) {
        Bytef chunk[CHUNK];
        size_t left = text_length(content) - stream.total_in;
        stream.avail_in = (uInt)MIN(left, GIB);
        stream.next_out = chunk;
        stream.avail_out = CHUNK;
        status = deflate(&stream, left <= GIB ? Z_FINISH : Z_NO_FLUSH);
        fwrite(chunk, 1, CHUNK - stream.avail_out, out);
    }
    deflateEnd(&stream);
}

bool export_pprof(const struct export_order *order, FILE *out, struct error *error)
{
    (void)error;
    struct snapshot *snapshot = order->snapshot;
    const bool by_site = order->by == NULL || string_equal(order->by, "site");
    AUTO_PROFILE profile = profile_load(snapshot, by_site);
    AUTO_TEXT encoded = {0};
    put_samples(&encoded, &profile, order->native);
    put_frames(&encoded, &profile);
    put_process(&encoded, &profile, snapshot);
    if (text_length(order->warnings) > 0) {
        AUTO_TEXT warning = {0};
        text_append_bytes(&warning, text_string(order->warnings), text_length(order->warnings) - 1);
        put_integer(&encoded, PROFILE_COMMENT, profile_string(&profile, text_string(&warning)));
    }
    if (by_site && snapshot_is_sampled(snapshot))
        put_integer(&encoded, PROFILE_COMMENT,
                    profile_string(&profile,
                                   "Allocation stacks are sampled: each holder is shared out "
                                   "as its samples are. The label \"sampled\" has their number."));
    for (uint32_t id = 0; id < intern_count(&profile.strings); id++)
        put_bytes(&encoded, PROFILE_STRING, intern_text(&profile.strings, id),
                  intern_length(&profile.strings, id));
    write_gzipped(&encoded, out);
    return true;
}
