#include "cli/erase_subjects.h"

#include <stdlib.h>

#include "base/stop.h"
#include "base/text.h"
#include "cli/key_file.h"
#include "cli/spellings.h"
#include "cli/typed_key.h"
#include "model/key.h"
#include "model/value_text.h"
#include "removal/condition.h"
#include "rows/merged_table.h"

struct search {
    struct zt_arena *arena;
    const struct zt_table *whole;
    const struct zt_names *listed;
    size_t part; /* of that, which is being read */
    const struct zt_table *table;
    struct zt_cursor *cursor;
    struct zt_subjects *subjects;
    struct zt_condition condition;
    struct zt_spellings spellings;
};

static void search_free(struct search *search)
{
    zt_cursor_close(search->cursor);
    zt_spellings_free(&search->spellings);
}

static bool is_answered(const struct search *search, struct zt_error *err)
{
    if (search->spellings.failure.kind) {
        *err = search->spellings.failure;
    }
    return !search->spellings.failure.kind;
}

static struct zt_bytes keep(struct zt_arena *arena, struct zt_bytes bytes)
{
    return zt_bytes_of(zt_arena_copy(arena, bytes.data, bytes.size), bytes.size);
}

static void add(struct search *search, struct zt_bytes key, struct zt_buf *text)
{
    *ZT_APPEND(search->arena, search->subjects->items, search->subjects->count) =
        (struct zt_subject){keep(search->arena, key),
                            .text = zt_arena_text(search->arena, zt_buf_text(text))};
}

static bool add_typed(void *context, const char *const *values, struct zt_error *err)
{
    struct search *search = context;
    ZT_LOCAL_BUF(key);
    ZT_LOCAL_BUF(text);
    if (!zt_typed_key_read(search->whole, search->listed, values, &key, &text, err)) {
        return false;
    }
    add(search, zt_buf_bytes(&key), &text);
    return true;
}

/* `operation` is NULL for a chain that has no row, since it came and went in one transaction. */
static void add_found(struct search *search, struct zt_bytes own,
                      const struct zt_operation *operation)
{
    ZT_LOCAL_BUF(key);
    ZT_LOCAL_BUF(text);
    zt_buf_set(&key, zt_table_part_prefix(search->whole, search->part));
    zt_buf_add_bytes(&key, own);
    if (operation) {
        zt_row_add_key_text(&text, &search->table->schemas[operation->schema], operation->row);
    } else {
        zt_buf_add_text(&text, "another spelling");
    }
    add(search, zt_buf_bytes(&key), &text);
}

static void open_part(struct search *search, struct zt_view *view, size_t part)
{
    zt_cursor_close(search->cursor);
    search->part = part;
    search->table = zt_table_part(search->whole, part);
    search->cursor = zt_cursor_open(view, search->table);
}

static bool is_same_value(void *spellings, const struct zt_column *column, struct zt_bytes wanted,
                          struct zt_bytes value)
{
    return zt_spellings_same_value(spellings, column, wanted, value);
}

/* A name means the column that has it now, and any dropped one that had it. */
static bool read_condition(struct search *search, const char *condition, struct zt_error *err)
{
    const struct zt_table *table = search->table;
    const char *sign = strchr(condition, '=');
    if (!sign) {
        return ZT_FAIL(err, ZT_USAGE, "--where takes COLUMN=VALUE");
    }
    const char *name = zt_text_trim(
        search->arena, zt_arena_copy(search->arena, condition, (size_t)(sign - condition)));
    name = zt_merge_own_name(search->whole, search->part, name);
    search->condition =
        (struct zt_condition){table, .is_same = is_same_value, .context = &search->spellings};
    const struct zt_schema *newest = zt_table_schema(table);
    size_t now = zt_schema_find_name(newest, name);
    uint32_t id = now == ZT_NOT_FOUND ? zt_table_resolve(table, name) : newest->columns[now].id;
    zt_error_set(err, ZT_USAGE, "%s.%s has never stored a column '%s'", table->database,
                 table->name, name);
    for (uint32_t s = 0; s < table->schema_count; s++) {
        for (size_t i = 0; i < table->schemas[s].column_count; i++) {
            const struct zt_column *column = &table->schemas[s].columns[i];
            bool is_meant =
                column->id == id || (zt_text_same_name(column->name, name) &&
                                     zt_schema_find_id(newest, column->id) == ZT_NOT_FOUND);
            ZT_LOCAL_BUF(value);
            if (is_meant && !column->is_excluded &&
                zt_typed_value_put(&value, column, sign + 1, err)) {
                *ZT_APPEND(search->arena, search->condition.values, search->condition.count) =
                    (struct zt_wanted_value){s, i, keep(search->arena, zt_buf_bytes(&value))};
            }
        }
    }
    return search->condition.count > 0 || ZT_FAIL_IN(err, "--where");
}

static bool add_matching(struct search *search, struct zt_error *err)
{
    struct zt_bytes key;
    struct zt_operation operation;
    enum zt_step step;
    while ((step = zt_cursor_next_key(search->cursor, &key, err)) == ZT_STEP_ITEM) {
        while ((step = zt_cursor_next(search->cursor, &operation, err)) == ZT_STEP_ITEM &&
               !zt_condition_holds(&search->condition, &operation)) {
        }
        if (step == ZT_STEP_ITEM) {
            add_found(search, key, &operation);
        } else if (step == ZT_STEP_ERROR || !zt_keep_going(err)) {
            return false;
        }
    }
    return step == ZT_STEP_END && is_answered(search, err);
}

/* Some shards may never have had the column. */
static bool search_parts(struct search *search, struct zt_view *view, const char *condition,
                         struct zt_error *err)
{
    bool is_known = false;
    for (size_t part = 0; part < zt_table_part_count(search->whole); part++) {
        open_part(search, view, part);
        if (read_condition(search, condition, err)) {
            is_known = true;
            if (!add_matching(search, err)) {
                return false;
            }
        }
    }
    return is_known;
}

static int compare_keys(const void *a, const void *b)
{
    return zt_bytes_compare(*(const struct zt_bytes *)a, *(const struct zt_bytes *)b);
}

static void sort(struct zt_subjects *subjects)
{
    size_t kept = 0;
    if (subjects->count > 0) {
        qsort(subjects->items, subjects->count, sizeof *subjects->items, compare_keys);
    }
    for (size_t i = 0; i < subjects->count; i++) {
        if (kept == 0 || compare_keys(&subjects->items[kept - 1], &subjects->items[i]) != 0) {
            subjects->items[kept++] = subjects->items[i];
        }
    }
    subjects->count = kept;
}

/* The typed keys that look alike, as a list. */
struct alike {
    size_t subject;
    const struct alike *next;
};

/* The cursor has just come to the chain. The first `typed` subjects are in order. */
static bool weigh_chain(struct search *search, struct zt_bytes own, const struct alike *alike,
                        size_t typed, struct zt_error *err)
{
    struct zt_subjects *subjects = search->subjects;
    struct zt_bytes prefix = zt_table_part_prefix(search->whole, search->part);
    struct zt_operation operation;
    enum zt_step step;
    while ((step = zt_cursor_next(search->cursor, &operation, err)) == ZT_STEP_ITEM &&
           operation.kind == ZT_OP_CLOSE) {
    }
    if (step == ZT_STEP_ERROR) {
        return false;
    }
    add_found(search, own, step == ZT_STEP_ITEM ? &operation : NULL);
    struct zt_subject *found = &subjects->items[subjects->count - 1];
    bool is_typed = bsearch(found, subjects->items, typed, sizeof *found, compare_keys);
    for (; !is_typed && alike; alike = alike->next) {
        struct zt_subject *subject = &subjects->items[alike->subject];
        if (zt_spellings_same_key(&search->spellings, search->table, own,
                                  zt_bytes_after(subject->key, prefix.size))) {
            found->same_as = subject->text;
            subject->is_respelt = true;
        } else {
            subject->looks_like = found->text;
        }
    }
    subjects->count -= !found->same_as;
    return is_answered(search, err);
}

static bool has_text_key(const struct zt_schema *schema)
{
    for (size_t i = 0; i < schema->key_count; i++) {
        if (zt_column_is_text(&schema->columns[schema->key[i].column])) {
            return true;
        }
    }
    return false;
}

/* Chains are filed by their bytes, so a key has one for each way in which it was ever spelt. */
static bool add_other_spellings(struct search *search, size_t typed, struct zt_error *err)
{
    const struct zt_schema *schema = zt_table_schema(search->table);
    struct zt_bytes prefix = zt_table_part_prefix(search->whole, search->part);
    ZT_LOCAL_INDEX(outlines);
    ZT_LOCAL_BUF(outline);
    for (size_t i = 0; has_text_key(schema) && i < typed; i++) {
        struct zt_bytes key = search->subjects->items[i].key;
        if (zt_bytes_start_with(key, prefix)) {
            struct alike *alike = zt_arena_alloc(search->arena, 1, sizeof *alike);
            outline.size = 0;
            zt_key_add_outline(&outline, schema, zt_bytes_after(key, prefix.size));
            *alike = (struct alike){i, zt_index_put(&outlines, zt_buf_text(&outline), alike)};
        }
    }
    struct zt_bytes key;
    enum zt_step step = ZT_STEP_END;
    while (outlines.root &&
           (step = zt_cursor_next_key(search->cursor, &key, err)) == ZT_STEP_ITEM) {
        outline.size = 0;
        zt_key_add_outline(&outline, schema, key);
        const struct alike *alike = zt_index_get(&outlines, zt_buf_text(&outline));
        if (!zt_keep_going(err) || (alike && !weigh_chain(search, key, alike, typed, err))) {
            return false;
        }
    }
    return step == ZT_STEP_END;
}

static bool measure(struct search *search, struct zt_subject *subject, struct zt_error *err)
{
    struct zt_bytes prefix = zt_table_part_prefix(search->whole, search->part);
    if (!zt_bytes_start_with(subject->key, prefix)) {
        return true;
    }
    struct zt_operation operation;
    struct zt_operation written = {.kind = ZT_OP_CLOSE};
    uint64_t before = subject->operations;
    enum zt_step step;
    zt_cursor_seek(search->cursor, zt_bytes_after(subject->key, prefix.size));
    while ((step = zt_cursor_next(search->cursor, &operation, err)) == ZT_STEP_ITEM) {
        subject->has_past |=
            subject->operations++ > before || operation.origin != ZT_ORIGIN_ERASURE;
        written = written.kind == ZT_OP_OPEN && zt_operation_is_fill(search->table, &operation)
                      ? written
                      : operation;
    }
    if (subject->operations > before) {
        *ZT_APPEND(search->arena, subject->parts, subject->part_count) = search->part;
    }
    int64_t time = zt_moment_instant(written.time);
    if (written.kind == ZT_OP_OPEN &&
        (!subject->is_live || time > subject->written_at ||
         (time == subject->written_at && written.sequence >= subject->written_in))) {
        subject->is_live = true;
        subject->shown = search->part;
        subject->written_at = time;
        subject->written_in = written.sequence;
    }
    return step == ZT_STEP_END;
}

static bool measure_all(struct search *search, struct zt_view *view, bool are_typed,
                        struct zt_error *err)
{
    struct zt_subjects *subjects = search->subjects;
    size_t parts = zt_table_part_count(search->whole);
    bool ok = true;
    sort(subjects);
    for (size_t part = 0, typed = subjects->count; ok && are_typed && part < parts; part++) {
        open_part(search, view, part);
        ok = add_other_spellings(search, typed, err);
    }
    sort(subjects);
    for (size_t part = 0; ok && part < parts; part++) {
        open_part(search, view, part);
        for (size_t i = 0; ok && i < subjects->count; i++) {
            ok = measure(search, &subjects->items[i], err);
        }
    }
    return ok;
}

bool zt_subjects_find(struct zt_invocation *call, const struct zt_reading *reading,
                      const struct zt_mapping *mapping, struct zt_subjects *subjects,
                      struct zt_error *err)
{
    const struct zt_table *table = reading->table;
    const char *path = zt_option(call, "keys-from");
    const char *condition = zt_option(call, "where");
    ZT_SCOPED(search_free)
    struct search search = {&call->arena, table, &mapping->source.key, .subjects = subjects,
                            .spellings.call = call};
    bool ok = false;
    if (condition) {
        ok = search_parts(&search, reading->view, condition, err);
    } else if (path) {
        ok = zt_key_file_read(path, zt_typed_key_columns(&call->arena, table, search.listed),
                              add_typed, &search, err);
    } else {
        ok = (zt_typed_key_check_count(table, search.listed, call->operand_count, err) ||
              ZT_FAIL(err, ZT_USAGE, "%s; --keys-from takes a list of keys", err->message)) &&
             add_typed(&search, call->operands, err);
    }
    return ok && measure_all(&search, reading->view, !condition, err);
}

static bool is_filed_alike(const struct zt_schema *earlier, const struct zt_schema *schema)
{
    bool is_alike = earlier->key_count == schema->key_count;
    for (size_t i = 0; is_alike && i < schema->key_count; i++) {
        const struct zt_column *was = &earlier->columns[earlier->key[i].column];
        const struct zt_column *is = &schema->columns[schema->key[i].column];
        is_alike = zt_text_same_name(was->name, is->name) && zt_key_survives(was, is);
    }
    return is_alike;
}

bool zt_subjects_find_earlier(struct zt_invocation *call, const struct zt_reading *reading,
                              const struct zt_subjects *subjects, size_t part,
                              const struct zt_table *earlier, enum zt_presence *presence,
                              struct zt_error *err)
{
    const char *condition = zt_option(call, "where");
    struct zt_bytes prefix = zt_table_part_prefix(reading->table, part);
    struct zt_subjects found = {0};
    ZT_SCOPED(search_free)
    struct search search = {&call->arena, earlier, .subjects = &found, .spellings.call = call};
    bool is_alike = is_filed_alike(zt_table_schema(earlier),
                                   zt_table_schema(zt_table_part(reading->table, part)));
    for (size_t i = 0; is_alike && i < subjects->count; i++) {
        const struct zt_subject *subject = &subjects->items[i];
        if (zt_bytes_start_with(subject->key, prefix)) {
            *ZT_APPEND(&call->arena, found.items, found.count) = (struct zt_subject){
                zt_bytes_after(subject->key, prefix.size), .text = subject->text};
        }
    }
    open_part(&search, reading->view, 0);
    bool has_column = condition && read_condition(&search, condition, err);
    if ((has_column && !add_matching(&search, err)) ||
        !measure_all(&search, reading->view, !condition, err)) {
        return false;
    }
    *presence = is_alike || has_column ? ZT_ABSENT : ZT_UNKNOWN;
    for (size_t i = 0; i < found.count; i++) {
        *presence = found.items[i].has_past ? ZT_PRESENT : *presence;
    }
    return true;
}
