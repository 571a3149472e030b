#include "target/erasures.h"

#include "base/index.h"
#include "sql/codes.h"
#include "sql/quote.h"
#include "target/lock.h"
#include "target/readback.h"

/* Far below any max_allowed_packet that an export gets by with. */
#define PART_BYTES (32 * ZT_KIB)
#define MOST_NAMED 10

/* And those of any history that is LIKE that one. `own` gets the ids that are recorded under the
 * mapping's name. */
static bool read_record(const struct zt_target *target, const char *history,
                        struct zt_erasures *list, struct zt_index *own, struct zt_error *err)
{
    ZT_LOCAL_ARENA(arena);
    struct zt_result rows;
    if (!zt_sql_queryf(target->sql, &arena, &rows, err,
                       "SELECT erasure_id, target_table = %Q, is_last, record, part FROM %N.%N "
                       "WHERE target_table = %Q OR history_id LIKE %Q "
                       "ORDER BY target_table, erasure_id, part",
                       target->mapping->target, target->database, ZT_ERASURES_TABLE,
                       target->mapping->target, history)) {
        return err->sql_code == ZT_SQL_UNKNOWN_TABLE || err->sql_code == ZT_SQL_UNKNOWN_DATABASE;
    }
    ZT_LOCAL_BUF(text);
    for (size_t i = 0; i < rows.row_count; i++) {
        const char *id = zt_result_text(&rows, i, 0);
        text.size = zt_result_number(&rows, i, 4) > 0 ? text.size : 0;
        zt_buf_add_text(&text, zt_result_text(&rows, i, 3));
        if (!zt_result_number(&rows, i, 2)) {
            continue;
        }
        if (!zt_erasures_take_line(list, zt_buf_bytes(&text), err)) {
            return ZT_FAIL_IN(err, "%s." ZT_ERASURES_TABLE ", erasure %s", target->database, id);
        }
        if (zt_result_number(&rows, i, 1)) {
            zt_index_put(own, id, own);
        }
    }
    return true;
}

bool zt_target_read_erasures(const struct zt_target *target, const char *store_id,
                             struct zt_erasures *list, struct zt_error *err)
{
    ZT_LOCAL_INDEX(own);
    ZT_LOCAL_ARENA(arena);
    return read_record(target, store_id ? zt_arena_printf(&arena, "%% %s", store_id) : "", list,
                       &own, err);
}

/* It counts once its last part is there. */
static bool write_line(const struct zt_target *target, const struct zt_erasure_line *line,
                       struct zt_error *err)
{
    ZT_LOCAL_BUF(text);
    ZT_LOCAL_BUF(part);
    zt_erasure_line_write(&text, line);
    bool ok = true;
    for (size_t at = 0; ok && at < text.size; at += PART_BYTES) {
        size_t size = ZT_MIN(PART_BYTES, text.size - at);
        part.size = 0;
        zt_sql_add_hex(&part, zt_bytes_of(text.data + at, size));
        ok = zt_lock_runf(target, err,
                          "INSERT IGNORE INTO %N.%N (target_table, erasure_id, part, is_last, "
                          "history_id, record) VALUES (%Q, %Q, %U, %U, %Q, %s)",
                          target->database, ZT_ERASURES_TABLE, target->mapping->target,
                          line->erasure.id, (uint64_t)(at / PART_BYTES),
                          (uint64_t)(at + size == text.size), line->erasure.history,
                          zt_buf_text(&part));
    }
    return ok;
}

static bool create_table(const struct zt_target *target, struct zt_error *err)
{
    return zt_lock_runf(target, err,
                        "CREATE TABLE IF NOT EXISTS %N.%N (target_table varchar(64), "
                        "erasure_id varchar(64), part int, is_last bool, history_id varchar(128), "
                        "record blob, PRIMARY KEY (target_table, erasure_id, part)) "
                        "ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_bin "
                        "COMMENT 'Kept by ziptail: what has been erased, by hash'",
                        target->database, ZT_ERASURES_TABLE);
}

bool zt_job_share_erasures(struct zt_job *job, struct zt_error *err)
{
    const struct zt_target *target = job->target;
    const struct zt_store_state *state = zt_view_state(job->view);
    const char *folder = target->control->folder;
    const char *history = job->table->shards
                              ? zt_arena_printf(&job->arena, "%% %s", state->id)
                              : zt_erasure_history(&job->arena, state->id, job->table);
    ZT_LOCAL_ERASURES(list);
    ZT_LOCAL_INDEX(own);
    if (!read_record(target, history, &list, &own, err) ||
        !zt_erasures_save(folder, list.lines, list.count, err) ||
        !zt_erasures_read(&list, folder, err)) {
        return false;
    }
    bool has_table = own.root != NULL;
    for (size_t i = 0; i < list.count; i++) {
        const struct zt_erasure *erasure = &list.lines[i].erasure;
        if (!zt_index_get(&own, erasure->id) && zt_erasure_find_part(erasure, state, job->table) &&
            !((has_table = has_table || create_table(target, err)) &&
              write_line(target, &list.lines[i], err))) {
            return false;
        }
    }
    return zt_erasures_check(&list, state, job->table, err);
}

struct finder {
    struct zt_job *job;
    struct zt_erased_keys **hashes; /* for each erasure */
    size_t count;
    struct zt_target_row row;
    struct zt_value *values;
    uint64_t rows_read;
    zt_target_row_visitor *visit;
    void *context;
};

static void finder_free(struct finder *finder)
{
    for (size_t i = 0; i < finder->count; i++) {
        zt_erased_keys_free(&finder->hashes[i]);
    }
}

/* Whether the target gives the key's values back just as every row has stored them. */
static bool is_published_as_hashed(const struct zt_job *job, const struct zt_erasure *erasure)
{
    const struct zt_shape *shape = &job->shape;
    bool is_same = erasure->column_count == shape->key_count;
    for (size_t i = 0; is_same && i < shape->key_count; i++) {
        const struct zt_shape_column *column = &shape->columns[shape->key[i]];
        const struct zt_column *published = &job->layout.forms[0].columns[shape->key[i]];
        enum zt_type type = published->type;
        is_same = column->id == erasure->columns[i].id && !column->is_masked &&
                  (type == ZT_TYPE_INT || type == ZT_TYPE_CHAR || type == ZT_TYPE_VARCHAR ||
                   type == ZT_TYPE_VARBINARY || type == ZT_TYPE_BINARY || type == ZT_TYPE_DATE ||
                   type == ZT_TYPE_DATETIME);
        for (size_t s = 0; is_same && s < job->table->schema_count; s++) {
            const struct zt_column *version = column->versions[s];
            is_same = version && version->type == type &&
                      strcmp(version->charset, published->charset) == 0 &&
                      (type != ZT_TYPE_BINARY || version->length == published->length);
        }
    }
    return is_same;
}

static bool take_key(void *context, const struct zt_target_row *key, struct zt_error *err)
{
    struct finder *finder = context;
    bool is_erased = false;
    finder->rows_read++;
    for (size_t e = 0; !is_erased && e < finder->count; e++) {
        for (size_t i = 0; i < finder->job->shape.key_count; i++) {
            zt_erased_keys_feed(finder->hashes[e], &key->values[i]);
        }
        is_erased = zt_erased_keys_has(finder->hashes[e]);
    }
    for (size_t i = 0; is_erased && i < key->form->column_count; i++) {
        finder->values[finder->row.form->key[i].column] = key->values[i];
    }
    return !is_erased || finder->visit(finder->context, &finder->row, err);
}

static bool search_table(struct finder *finder, const struct zt_item *table, struct zt_error *err)
{
    struct zt_job *job = finder->job;
    ZT_LOCAL_ARENA(arena);
    const struct zt_schema *form = &job->layout.forms[table->place.kind];
    struct zt_schema key = {.column_count = form->key_count};
    key.columns = zt_arena_alloc(&arena, form->key_count, sizeof *key.columns);
    for (size_t i = 0; i < form->key_count; i++) {
        key.columns[i] = form->columns[form->key[i].column];
    }
    finder->values = zt_arena_alloc(&arena, form->column_count, sizeof *finder->values);
    finder->row = (struct zt_target_row){table->place, form, finder->values, .is_outdated = true};
    finder->rows_read = 0;
    return zt_readback(job->target, table, &key, take_key, finder, err) &&
           zt_job_advance(job, false, finder->rows_read, err);
}

bool zt_job_find_erased_rows(struct zt_job *job, zt_target_row_visitor *visit, void *context,
                             const char **obstacle, struct zt_error *err)
{
    const struct zt_table *table = job->table;
    ZT_SCOPED(finder_free) struct finder finder = {job, .visit = visit, .context = context};
    ZT_LOCAL_ERASURES(list);
    if (!zt_erasures_read(&list, job->target->control->folder, err)) {
        return false;
    }
    for (size_t i = table->erasure_count - job->new_erasures; i < table->erasure_count; i++) {
        const struct zt_erasure *erasure = &table->erasures[i].erasure;
        const struct zt_erasure_line *line = zt_erasures_find(&list, erasure->id);
        if (!line || job->published.ties[0] || !is_published_as_hashed(job, erasure)) {
            *obstacle = "keys have been erased that its tables have in another form";
            return true;
        }
        *ZT_APPEND(&job->arena, finder.hashes, finder.count) =
            zt_erased_keys_new(erasure->id, line->hashes);
    }
    for (size_t i = 0; i < job->inventory.count; i++) {
        const struct zt_item *item = &job->inventory.entries[i];
        if (zt_item_is_published(item) && !search_table(&finder, item, err)) {
            return false;
        }
    }
    return true;
}

/* As zt_erasure_history(), from a comment that ends as zt_claim_origin(); or "". */
static const char *find_history(struct zt_arena *arena, const char *comment)
{
    static const char mark[] = " of history ";
    const char *from = strstr(comment, mark);
    const char *end = from ? strrchr(from, '-') : NULL;
    return end ? zt_arena_copy(arena, from + strlen(mark), (size_t)(end - from) - strlen(mark))
               : "";
}

static bool is_kept_up(struct zt_target target, const struct zt_mapping *mapping, const char *name,
                       const char *comment)
{
    ZT_LOCAL_ARENA(arena);
    target.mapping = mapping;
    struct zt_item item = zt_item_read(&target, &arena, name, comment);
    return zt_item_is_published(&item);
}

bool zt_target_check_left_behind(struct zt_sql *sql, const struct zt_settings *settings,
                                 const struct zt_index *histories, struct zt_error *err)
{
    ZT_LOCAL_ARENA(arena);
    struct zt_target target = {sql, .database = settings->target_database};
    struct zt_result rows;
    if (!zt_sql_queryf(sql, &arena, &rows, err,
                       "SELECT table_name, table_comment FROM information_schema.tables "
                       "WHERE table_schema = %Q AND LOCATE(%Q, table_comment) = 1 ORDER BY 1",
                       zt_inventory_fold(&arena, sql, settings->target_database),
                       ZT_PUBLISHED_COMMENT)) {
        return false;
    }
    ZT_LOCAL_BUF(names);
    size_t count = 0;
    size_t owner = 0; /* of the last table, and so most likely of the next */
    for (size_t i = 0; i < rows.row_count; i++) {
        const char *name = zt_result_text(&rows, i, 0);
        const char *comment = zt_result_text(&rows, i, 1);
        /* A person's copy has its original's comment. */
        const char *rest = strstr(comment, zt_arena_printf(&arena, " as %s; ", name));
        bool is_left = rest && zt_index_get(histories, find_history(&arena, rest + strlen(name)));
        for (size_t tried = 0; is_left && tried < settings->mapping_count; tried++) {
            is_left = !is_kept_up(target, &settings->mappings[owner], name, comment);
            owner = (owner + is_left) % settings->mapping_count;
        }
        if (is_left && count++ < MOST_NAMED) {
            zt_buf_printf(&names, "%s%s", names.size ? ", " : "", name);
        }
    }
    return count == 0 ||
           ZT_FAIL(err, ZT_FAILED,
                   "%s has tables of its history that no mapping keeps up any more, and they may "
                   "still hold it: drop %s%s, or map them again and export",
                   settings->target_database, zt_buf_text(&names),
                   count > MOST_NAMED ? " and the rest" : "");
}
