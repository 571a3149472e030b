/* A chain's entry in the cache is a seal, then two bookmarks, either of which may be empty: the
 * last that served this walk, for a retry or a reader that lags, and the last that will serve the
 * next. */
#include "rows/resume.h"

#include <openssl/sha.h>
#include <stdlib.h>
#include <zlib.h>

#include "base/wire.h"
#include "store/bookmarks.h"
#include "store/cursor.h"

#define SEAL_BYTES 16

enum {
    FOR_THIS_WALK,
    FOR_THE_NEXT,
    BOOKMARK_COUNT
};

struct bookmark {
    struct zt_fold_place place;
    uint64_t check; /* of the last operation before it */
    struct zt_bytes state;
};

struct zt_resumer {
    struct zt_view *view;
    const struct zt_shape *shape;
    struct zt_zipper *zipper;
    struct zt_reach reaches[BOOKMARK_COUNT];
    const char *reader;

    /* From the first long chain on. */
    struct zt_bookmarks *cache;
    struct zt_cursor *cursor;
    uint8_t scope[SHA256_DIGEST_LENGTH];

    /* Of the present chain. */
    struct zt_bytes key;
    struct zt_buf name;
    uint8_t seal[SHA256_DIGEST_LENGTH];
    struct zt_buf kept[BOOKMARK_COUNT];
    uint64_t length; /* as of its last new bookmark, or 0 */
};

struct zt_resumer *zt_resumer_new(struct zt_view *view, const struct zt_shape *shape,
                                  struct zt_zipper *zipper, struct zt_resuming resuming)
{
    struct zt_resumer *resumer = zt_alloc(1, sizeof *resumer);
    *resumer = (struct zt_resumer){
        view, shape, zipper, {resuming.passed, resuming.next}, .reader = resuming.reader};
    return resumer;
}

void zt_resumer_free(struct zt_resumer *resumer)
{
    zt_bookmarks_close(resumer->cache);
    zt_cursor_close(resumer->cursor);
    zt_buf_free(&resumer->name);
    for (size_t i = 0; i < BOOKMARK_COUNT; i++) {
        zt_buf_free(&resumer->kept[i]);
    }
    free(resumer);
}

/* Of all that the fold's state depends on, beside the chain. */
static void digest_scope(struct zt_resumer *resumer)
{
    const struct zt_store_state *store = zt_view_state(resumer->view);
    const struct zt_shape *shape = resumer->shape;
    const struct zt_table *table = shape->table;
    ZT_LOCAL_BUF(subject);
    zt_buf_printf(&subject, "%s %s %s %u %zu %zu\n", PACKAGE_VERSION, shape->mapping->fingerprint,
                  store->id, store->epoch, shape->schema_count, shape->column_count);
    zt_write_signed(&subject, zt_moment_instant(table->load_time));
    zt_write_signed(&subject, table->retention.horizon);
    zt_write_varint(&subject, table->rewrites);
    /* No two views of such a table need have the same chains. */
    zt_write_signed(&subject, table->is_being_rewritten ? zt_clock_now() : 0);
    for (size_t i = 0; i < shape->column_count; i++) {
        zt_write_varint(&subject, shape->columns[i].id);
        zt_buf_add_byte(&subject, shape->columns[i].is_ignored);
    }
    for (size_t s = 0; s < table->schema_count; s++) {
        const struct zt_schema *schema = &table->schemas[s];
        zt_write_signed(&subject, schema->since);
        zt_write_varint(&subject, schema->column_count);
        for (size_t i = 0; i < schema->column_count; i++) {
            zt_write_varint(&subject, schema->columns[i].id);
            zt_buf_add_byte(&subject, schema->columns[i].is_excluded);
            zt_write_sized(&subject, zt_bytes_text(schema->columns[i].charset));
        }
    }
    SHA256(subject.data, subject.size, resumer->scope);
}

static uint64_t check_of(const struct zt_operation *operation)
{
    return crc32_z(operation->kind, operation->row.data, operation->row.size) ^
           (uint32_t)operation->time.micros;
}

/* The seal covers an early operation too, so that it changes if the chain loses its start. */
static void begin_chain(struct zt_resumer *resumer, struct zt_bytes key,
                        const struct zt_operation *operation)
{
    const struct zt_shape *shape = resumer->shape;
    if (!resumer->cache) {
        resumer->cache = zt_bookmarks_open(resumer->view);
        resumer->cursor = zt_cursor_open(resumer->view, shape->table);
        digest_scope(resumer);
    }
    resumer->key = key;
    resumer->name.size = 0;
    zt_write_varint(&resumer->name, shape->table->id);
    zt_write_sized(&resumer->name, zt_bytes_text(shape->mapping->target));
    zt_write_sized(&resumer->name, zt_bytes_text(resumer->reader));
    zt_buf_add_bytes(&resumer->name, key);

    ZT_LOCAL_BUF(subject);
    zt_buf_add(&subject, resumer->scope, sizeof resumer->scope);
    zt_write_varint(&subject, operation->sequence);
    zt_write_varint(&subject, check_of(operation));
    SHA256(subject.data, subject.size, resumer->seal);
    for (size_t i = 0; i < BOOKMARK_COUNT; i++) {
        resumer->kept[i].size = 0;
    }
}

static bool is_within(struct zt_reach inner, struct zt_reach outer)
{
    return inner.sequence <= outer.sequence && inner.day <= outer.day;
}

static void add_bookmark(struct zt_resumer *resumer, const struct zt_operation *operation,
                         struct zt_fold_place place)
{
    for (size_t i = 0; i < BOOKMARK_COUNT; i++) {
        if (is_within(place.reach, resumer->reaches[i])) {
            struct zt_buf *out = &resumer->kept[i];
            out->size = 0;
            zt_write_varint(out, place.count);
            zt_write_varint(out, place.reach.sequence);
            zt_write_signed(out, place.reach.day);
            zt_write_varint(out, check_of(operation));
            zt_zipper_save(resumer->zipper, out);
            resumer->length = place.count;
        }
    }
}

static bool read_bookmark(struct zt_bytes bytes, struct bookmark *bookmark)
{
    struct zt_reader in = zt_reader_of(bytes);
    bookmark->place.count = zt_read_varint(&in);
    bookmark->place.reach.sequence = zt_read_varint(&in);
    bookmark->place.reach.day = zt_read_signed(&in);
    bookmark->check = zt_read_varint(&in);
    bookmark->state = zt_read_rest(&in);
    return !in.overrun;
}

static enum zt_step find_operation(void *context, uint64_t sequence, struct zt_operation *operation,
                                   struct zt_error *err)
{
    struct zt_resumer *resumer = context;
    zt_cursor_seek_from(resumer->cursor, resumer->key, sequence);
    enum zt_step step = zt_cursor_next(resumer->cursor, operation, err);
    return step == ZT_STEP_ITEM && operation->sequence != sequence ? ZT_STEP_END : step;
}

/* ZT_STEP_END if the bookmark does not serve. */
static enum zt_step go_to(struct zt_resumer *resumer, const struct bookmark *bookmark,
                          struct zt_error *err)
{
    struct zt_operation last;
    if (!is_within(bookmark->place.reach, resumer->reaches[FOR_THIS_WALK])) {
        return ZT_STEP_END;
    }
    enum zt_step step = find_operation(resumer, bookmark->place.reach.sequence, &last, err);
    if (step != ZT_STEP_ITEM) {
        return step;
    }
    return check_of(&last) == bookmark->check
               ? zt_zipper_restore(resumer->zipper, bookmark->state, find_operation, resumer, err)
               : ZT_STEP_END;
}

static bool resume(struct zt_resumer *resumer, struct zt_fold_place *place, struct zt_error *err)
{
    struct zt_reader in =
        zt_reader_of(zt_bookmarks_get(resumer->cache, zt_buf_bytes(&resumer->name)));
    if (!zt_bytes_equal(zt_read_bytes(&in, SEAL_BYTES), zt_bytes_of(resumer->seal, SEAL_BYTES))) {
        return true;
    }
    struct zt_bytes stored[BOOKMARK_COUNT];
    struct bookmark bookmarks[BOOKMARK_COUNT];
    for (size_t i = 0; i < BOOKMARK_COUNT; i++) {
        stored[i] = zt_read_sized(&in);
        if (!read_bookmark(stored[i], &bookmarks[i])) {
            bookmarks[i].place.count = 0;
        }
    }
    size_t later = bookmarks[1].place.count > bookmarks[0].place.count;
    const size_t order[] = {later, !later};
    enum zt_step step = ZT_STEP_END;
    for (size_t i = 0; i < BOOKMARK_COUNT && step != ZT_STEP_ERROR; i++) {
        const struct bookmark *bookmark = &bookmarks[order[i]];
        if (step == ZT_STEP_END && bookmark->place.count > 0 &&
            (step = go_to(resumer, bookmark, err)) == ZT_STEP_ITEM) {
            *place = bookmark->place;
        }
        /* This walk will not come by these again, to make them anew. */
        for (size_t use = 0; step == ZT_STEP_ITEM && use < BOOKMARK_COUNT; use++) {
            if (resumer->kept[use].size == 0 && bookmark->place.count > 0 &&
                is_within(bookmark->place.reach, resumer->reaches[use])) {
                zt_buf_set(&resumer->kept[use], stored[order[i]]);
            }
        }
    }
    return step != ZT_STEP_ERROR;
}

bool zt_resumer_pass(struct zt_resumer *resumer, struct zt_bytes key,
                     const struct zt_operation *operation, struct zt_fold_place *place,
                     struct zt_error *err)
{
    if (place->count > ZT_BOOKMARK_SPACING) {
        add_bookmark(resumer, operation, *place);
        return true;
    }
    begin_chain(resumer, key, operation);
    return !is_within(place->reach, resumer->reaches[FOR_THIS_WALK]) || resume(resumer, place, err);
}

void zt_resumer_end_chain(struct zt_resumer *resumer)
{
    if (resumer->length == 0) {
        return;
    }
    ZT_LOCAL_BUF(entry);
    zt_buf_add(&entry, resumer->seal, SEAL_BYTES);
    for (size_t i = 0; i < BOOKMARK_COUNT; i++) {
        zt_write_sized(&entry, zt_buf_bytes(&resumer->kept[i]));
    }
    zt_bookmarks_put(resumer->cache, zt_buf_bytes(&resumer->name), resumer->length,
                     zt_buf_bytes(&entry));
    resumer->length = 0;
}
