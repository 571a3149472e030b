#include "store/fields.h"

#include <jansson.h>
#include <pthread.h>
#include <stdlib.h>

#include "model/gtid.h"

static void *allocate(size_t size)
{
    return zt_realloc(NULL, size, 1);
}

/* Left to itself, jansson would drop a field when memory runs out. */
static void set_allocator(void)
{
    json_set_alloc_funcs(allocate, free);
}

static void prepare(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_allocator);
}

/* A string if it can be one, else {"hex": ...}. */
static json_t *write_bytes(struct zt_bytes bytes)
{
    if (bytes.size == 0) {
        return json_string("");
    }
    json_t *text =
        zt_bytes_have(bytes, 0) ? NULL : json_stringn((const char *)bytes.data, bytes.size);
    if (text) {
        return text;
    }
    ZT_LOCAL_BUF(hex);
    zt_buf_add_hex(&hex, bytes);
    return json_pack("{ss}", "hex", zt_buf_text(&hex));
}

static json_t *write_value(const struct zt_field *field, const char *object);

static bool goes_without_saying(const struct zt_field *field, const json_t *value)
{
    switch (json_typeof(value)) {
    case JSON_OBJECT:
        return json_object_size(value) == 0;
    case JSON_ARRAY:
        return json_array_size(value) == 0;
    case JSON_STRING:
        return json_string_length(value) == 0 && field->kind != ZT_FIELD_TEXT_OR_NULL;
    case JSON_INTEGER:
        return json_integer_value(value) == 0;
    default:
        return !json_is_true(value);
    }
}

static json_t *write_struct(const struct zt_field *fields, const char *object)
{
    json_t *members = json_object();
    for (const struct zt_field *field = fields; field->name; field++) {
        json_t *value = write_value(field, object);
        if (goes_without_saying(field, value)) {
            json_decref(value);
        } else {
            json_object_set_new_nocheck(members, field->name, value);
        }
    }
    return members;
}

static json_t *write_list(const struct zt_field *field, const char *object)
{
    const char *items = NULL;
    memcpy(&items, object + field->offset, sizeof items);
    size_t count = *(const size_t *)(object + field->count_offset);
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++) {
        json_array_append_new(list, write_value(field->inner, items + i * field->inner->size));
    }
    return list;
}

static json_t *write_gtids(const struct zt_gtid_set *set)
{
    ZT_LOCAL_BUF(text);
    zt_gtid_set_add_text(&text, set);
    return write_bytes(zt_buf_bytes(&text));
}

static json_t *write_value(const struct zt_field *field, const char *object)
{
    const void *at = object + field->offset;
    switch (field->kind) {
    case ZT_FIELD_BOOL:
        return json_boolean(*(const bool *)at);
    case ZT_FIELD_NUMBER:
        return json_integer(field->size == sizeof(uint32_t) ? *(const uint32_t *)at
                                                            : *(const int64_t *)at);
    case ZT_FIELD_ENUM:
        return json_string(field->choices[*(const unsigned *)at]);
    case ZT_FIELD_TEXT:
    case ZT_FIELD_TEXT_OR_NULL: {
        const char *text = *(const char *const *)at;
        return text ? write_bytes(zt_bytes_text(text)) : json_null();
    }
    case ZT_FIELD_CHARS:
        return write_bytes(zt_bytes_text(at));
    case ZT_FIELD_BYTES:
        return write_bytes(*(const struct zt_bytes *)at);
    case ZT_FIELD_GTIDS:
        return write_gtids(at);
    case ZT_FIELD_STRUCT:
        return write_struct(field->inner, at);
    default:
        return write_list(field, object);
    }
}

static int add_output(const char *text, size_t size, void *out)
{
    zt_buf_add(out, text, size);
    return 0;
}

void zt_fields_write(struct zt_buf *out, const struct zt_field *fields, const void *object)
{
    prepare();
    json_t *record = write_struct(fields, object);
    out->size = 0;
    json_dump_callback(record, add_output, out, JSON_COMPACT);
    json_decref(record);
}

/* With a NUL after them. */
static bool read_bytes(const json_t *value, struct zt_bytes *bytes, struct zt_arena *arena)
{
    ZT_LOCAL_BUF(decoded);
    const char *hex = json_string_value(json_object_get(value, "hex"));
    if (json_is_string(value)) {
        zt_buf_add_text(&decoded, json_string_value(value));
    } else if (!hex || !zt_buf_add_unhex(&decoded, zt_bytes_text(hex))) {
        return false;
    }
    *bytes = zt_bytes_of(zt_arena_copy(arena, decoded.data, decoded.size), decoded.size);
    return true;
}

static bool read_string(const json_t *value, const struct zt_field *field, void *at,
                        struct zt_arena *arena)
{
    struct zt_bytes bytes;
    if (!read_bytes(value, &bytes, arena)) {
        return false;
    }
    const char *text = (const char *)bytes.data;
    struct zt_error ignored;
    switch (field->kind) {
    case ZT_FIELD_BYTES:
        *(struct zt_bytes *)at = bytes;
        return true;
    case ZT_FIELD_GTIDS:
        return zt_gtid_set_parse(at, text, &ignored);
    case ZT_FIELD_CHARS:
        memcpy(at, text, ZT_MIN(bytes.size, field->size - 1));
        return bytes.size < field->size;
    default:
        *(const char **)at = text;
        return true;
    }
}

static bool read_number(const json_t *value, const struct zt_field *field, void *at)
{
    int64_t number = json_integer_value(value);
    if (field->size == sizeof(uint32_t)) {
        *(uint32_t *)at = (uint32_t)number;
        return json_is_integer(value) && number >= 0 && number <= UINT32_MAX;
    }
    *(int64_t *)at = number;
    return json_is_integer(value);
}

static bool read_choice(const json_t *value, const struct zt_field *field, unsigned *at)
{
    for (unsigned i = 0; json_is_string(value) && field->choices[i]; i++) {
        if (strcmp(field->choices[i], json_string_value(value)) == 0) {
            *at = i;
            return true;
        }
    }
    return false;
}

static bool read_plain(const json_t *value, const struct zt_field *field, void *at,
                       struct zt_arena *arena)
{
    switch (field->kind) {
    case ZT_FIELD_BOOL:
        *(bool *)at = json_is_true(value);
        return json_is_boolean(value);
    case ZT_FIELD_NUMBER:
        return read_number(value, field, at);
    case ZT_FIELD_ENUM:
        return read_choice(value, field, at);
    case ZT_FIELD_STRUCT:
    case ZT_FIELD_LIST:
        return false;
    default:
        return read_string(value, field, at, arena);
    }
}

static bool read_value(json_t *value, const struct zt_field *field, char *object,
                       struct zt_arena *arena, struct zt_error *err);

/* `members` is NULL if they were all left out. */
static bool read_struct(json_t *members, const struct zt_field *fields, char *object,
                        struct zt_arena *arena, struct zt_error *err)
{
    for (const struct zt_field *field = fields; field->name; field++) {
        if (!read_value(json_object_get(members, field->name), field, object, arena, err)) {
            return false;
        }
        json_object_del(members, field->name);
    }
    return json_object_size(members) == 0 ||
           ZT_FAIL(err, ZT_NEEDS_FIX, "it has the field \"%s\", which this release does not know",
                   json_object_iter_key(json_object_iter(members)));
}

static bool read_list(json_t *list, const struct zt_field *field, char *object,
                      struct zt_arena *arena, struct zt_error *err)
{
    char *items = NULL;
    size_t count = json_array_size(list);
    size_t size = field->inner->size;
    for (size_t i = 0; i < count; i++) {
        items = zt_arena_grow(arena, items, i, size);
        if (!read_value(json_array_get(list, i), field->inner, items + i * size, arena, err)) {
            return false;
        }
    }
    memcpy(object + field->offset, &items, sizeof items);
    *(size_t *)(object + field->count_offset) = count;
    return true;
}

static bool read_value(json_t *value, const struct zt_field *field, char *object,
                       struct zt_arena *arena, struct zt_error *err)
{
    void *at = object + field->offset;
    if (field->kind == ZT_FIELD_STRUCT && (!value || json_is_object(value))) {
        return read_struct(value, field->inner, at, arena, err);
    }
    if (field->kind == ZT_FIELD_LIST && json_is_array(value)) {
        return read_list(value, field, object, arena, err);
    }
    if (!value && field->kind == ZT_FIELD_TEXT) {
        *(const char **)at = "";
    }
    return !value || read_plain(value, field, at, arena) ||
           ZT_FAIL(err, ZT_NEEDS_FIX, "its field \"%s\" has a value that this release cannot read",
                   field->name);
}

bool zt_fields_read(struct zt_bytes text, const struct zt_field *fields, void *object,
                    struct zt_arena *arena, struct zt_error *err)
{
    prepare();
    json_t *record = json_loadb((const char *)text.data, text.size, JSON_REJECT_DUPLICATES, NULL);
    bool ok = json_is_object(record) ? read_struct(record, fields, object, arena, err)
                                     : ZT_FAIL(err, ZT_NEEDS_FIX, "it is not a JSON object");
    json_decref(record);
    return ok;
}
