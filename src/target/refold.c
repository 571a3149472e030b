#include "target/refold.h"

#include "rows/walk.h"
#include "target/digest.h"

/* Past this, reading every chain is about as quick. */
#define MOST_KEY_BYTES (6 * ZT_MIB)

/* The settings mean one column by such a name now, and may have meant another at the last export.
 */
static bool has_ambiguous_name(const struct zt_table *table, struct zt_names names)
{
    for (size_t i = 0; i < names.count; i++) {
        uint32_t id = zt_table_resolve(table, names.items[i]);
        for (size_t s = 0; s < table->schema_count; s++) {
            size_t index = zt_schema_find_name(&table->schemas[s], names.items[i]);
            if (index != ZT_NOT_FOUND && table->schemas[s].columns[index].id != id) {
                return true;
            }
        }
    }
    return false;
}

/* Whether a new schema drops a published column, or brings one back. */
static bool compares_otherwise(const struct zt_shape *shape, const struct zt_shape *last)
{
    size_t first = last->table->schema_count;
    for (size_t i = 0; i < shape->column_count; i++) {
        const struct zt_column **versions = shape->columns[i].versions;
        bool was_stored = false;
        for (size_t s = 0; s < first; s++) {
            was_stored |= versions[s] != NULL;
        }
        for (size_t s = first; was_stored && s < shape->table->schema_count; s++) {
            if (!versions[s] != !versions[first - 1]) {
                return true;
            }
        }
    }
    return false;
}

struct outline {
    struct zt_job *job;
    struct zt_buf subject;
    uint8_t digest[SHA256_DIGEST_LENGTH];
};

/* Where the rows begin and end decides their values too. */
static bool take_row(void *context, const struct zt_typed_row *row, struct zt_error *err)
{
    struct outline *outline = context;
    struct zt_buf *subject = &outline->subject;
    zt_buf_set(subject, zt_bytes_of(outline->digest, sizeof outline->digest));
    zt_write_sized(subject, row->key);
    zt_write_signed(subject, row->day);
    if (row->period) {
        zt_write_signed(subject, row->period->start);
        zt_write_signed(subject, row->period->end);
    } else {
        zt_write_varint(subject, row->change->type);
    }
    SHA256(subject->data, subject->size, outline->digest);
    return zt_job_advance(outline->job, true, 0, err);
}

static bool trace(struct outline *outline, const struct zt_shape *shape,
                  const struct zt_key_list *keys, struct zt_error *err)
{
    struct zt_walk walk = {outline->job->view, shape, take_row, .context = outline};
    bool ok = zt_walk_keys(&walk, keys, outline->job->published.sequence, err);
    zt_buf_free(&outline->subject);
    return ok;
}

bool zt_refold_check(struct zt_job *job, const struct zt_job *last, const char **obstacle,
                     struct zt_error *err)
{
    const struct zt_table *table = job->table;
    const struct zt_mapping *mapping = job->target->mapping;
    size_t first = last->table->schema_count;
    if (has_ambiguous_name(table, mapping->ignore) || has_ambiguous_name(table, mapping->mask)) {
        *obstacle = "a name under `ignore` or `mask` has passed to another column";
        return true;
    }
    if (!compares_otherwise(&job->shape, &last->shape)) {
        return true;
    }
    ZT_SCOPED(zt_key_list_free) struct zt_key_list keys = {0};
    struct outline before = {.job = job};
    struct outline after = {.job = job};
    if (!zt_view_keys_between(job->view, table,
                              zt_day_start(zt_day_of(table->schemas[first].since)), INT64_MAX,
                              MOST_KEY_BYTES, &keys, err) ||
        !trace(&before, &last->shape, &keys, err) || !trace(&after, &job->shape, &keys, err)) {
        return false;
    }
    if (memcmp(before.digest, after.digest, sizeof before.digest) != 0) {
        *obstacle = "a column that came or went has altered the versions of that day";
    }
    return true;
}
