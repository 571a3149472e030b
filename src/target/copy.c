#include "target/copy.h"

#include "base/stop.h"
#include "rows/cast.h"
#include "sql/quote.h"
#include "target/batch.h"
#include "target/ddl.h"
#include "target/lock.h"

struct copier {
    struct zt_job *job;
    const struct zt_carry *carry;
};

struct recoding {
    const struct zt_column *from;
    struct zt_caster *caster;
};

static bool compare_text(void *context, const struct zt_bytes *cells, struct zt_error *err)
{
    const struct recoding *recoding = context;
    struct zt_typed_value stored = {recoding->from, {ZT_VALUE_BYTES, .bytes = cells[0]}};
    struct zt_value ours;
    return zt_keep_going(err) && zt_cast(recoding->caster, &stored, &ours, err) &&
           ((cells[1].data && zt_bytes_equal(ours.bytes, cells[1])) ||
            ZT_FAIL(err, ZT_FAILED, "the target would spell a value of '%s' otherwise",
                    recoding->from->name));
}

/* Servers differ over rare codes, and put '?' for one with no Unicode form, often with no warning.
 */
static bool check_recoding(const struct copier *copier, const char *table, struct zt_error *err)
{
    const struct zt_job *job = copier->job;
    bool ok = true;
    for (size_t i = 0; ok && i < job->shape.column_count; i++) {
        const struct zt_carried_column *carried = &copier->carry->columns[i];
        if (!carried->is_recoded) {
            continue;
        }
        const char *name = carried->from->name;
        ZT_LOCAL_BUF(query);
        zt_sql_format(&query, "SELECT %N, %s FROM %N.%N WHERE %N IS NOT NULL", name,
                      carried->expression, job->target->database, table, name);
        struct recoding recoding = {carried->from,
                                    zt_caster_new(&job->layout.forms[ZT_PLACE_MAIN].columns[i], 1)};
        ok = zt_sql_each_row(job->target->sql, zt_buf_bytes(&query), compare_text, &recoding, err);
        zt_caster_free(recoding.caster);
    }
    return ok;
}

/* Each is copied exactly, but with a warning. */
static bool count_invalid_enums(const struct copier *copier, const char *table, unsigned *count,
                                struct zt_error *err)
{
    const struct zt_job *job = copier->job;
    ZT_LOCAL_BUF(terms);
    for (size_t i = 0; i < job->shape.column_count; i++) {
        if (job->layout.forms[ZT_PLACE_MAIN].columns[i].type == ZT_TYPE_ENUM) {
            zt_sql_format(&terms, " + (%s <=> 0)", copier->carry->columns[i].expression);
        }
    }
    ZT_LOCAL_ARENA(arena);
    struct zt_result sum = {0};
    bool ok = terms.size == 0 ||
              zt_sql_queryf(job->target->sql, &arena, &sum, err, "SELECT SUM(0%s) FROM %N.%N",
                            zt_buf_text(&terms), job->target->database, table);
    uint64_t found = zt_result_number(&sum, 0, 0);
    *count = (unsigned)found;
    return ok && (found <= ZT_MOST_INVALID_ENUMS ||
                  ZT_FAIL(err, ZT_FAILED, "too many ENUM values are invalid to count warnings"));
}

static bool copy_rows(const struct copier *copier, const char *table, const char *to,
                      const struct zt_schema *form, struct zt_error *err)
{
    const struct zt_target *target = copier->job->target;
    ZT_LOCAL_BUF(statement);
    zt_sql_format(&statement, "INSERT INTO %N.%N SELECT ", target->database, to);
    for (size_t i = 0; i < form->column_count; i++) {
        zt_buf_add_text(&statement, i ? ", " : "");
        if (i < copier->job->shape.column_count) {
            zt_buf_add_text(&statement, copier->carry->columns[i].expression);
        } else {
            zt_sql_add_name(&statement, form->columns[i].name);
        }
    }
    zt_sql_format(&statement, " FROM %N.%N", target->database, table);
    if (statement.size + 1 >= zt_sql_server(target->sql)->max_packet) {
        return ZT_FAIL(err, ZT_FAILED, "that takes a statement longer than max_allowed_packet");
    }
    unsigned invalid_enums = 0;
    return count_invalid_enums(copier, table, &invalid_enums, err) &&
           zt_lock_run(target, zt_buf_bytes(&statement), err) &&
           zt_check_warnings(target->sql, invalid_enums, err);
}

static bool fill_bridge(void *context, struct zt_swap *swap, struct zt_error *err)
{
    const struct copier *copier = context;
    struct zt_job *job = copier->job;
    struct zt_names tables = zt_ddl_zipper_tables(job);
    bool ok = true;
    for (size_t i = 0; ok && i < tables.count; i++) {
        ok = zt_job_advance(job, true, 0, err) &&
             copy_rows(copier, tables.items[i], swap->bridge,
                       &job->layout.forms[ZT_BRIDGE_PLACE.kind], err);
    }
    return ok;
}

static bool copy_table(const struct copier *copier, const struct zt_item *table,
                       struct zt_swap *swap, struct zt_error *err)
{
    struct zt_job *job = copier->job;
    const char *name = zt_ddl_work_name(job);
    *ZT_APPEND(&job->arena, swap->successors, swap->count) =
        (struct zt_successor){table->place, name};
    return zt_job_advance(job, true, ZT_COST_OF_A_TABLE, err) &&
           zt_ddl_announce_copy(job, table->name, err) &&
           check_recoding(copier, table->name, err) &&
           zt_ddl_create_table(job, name, table->place, err) &&
           copy_rows(copier, table->name, name, &job->layout.forms[table->place.kind], err);
}

bool zt_copy_tables(struct zt_job *job, const struct zt_carry *carry, struct zt_swap *swap,
                    struct zt_error *err)
{
    struct copier copier = {job, carry};
    bool ok = zt_swap_begin(job, err);
    for (size_t i = 0; ok && i < job->inventory.count; i++) {
        const struct zt_item *table = &job->inventory.entries[i];
        ok = !zt_item_is_published(table) || copy_table(&copier, table, swap, err);
    }
    /* A migration that was cut short may have given the view a column that has another name now. */
    swap->suits_view = carry->keeps_names;
    return ok &&
           (!swap->suits_view || zt_ddl_renew_view(job, &carry->from->forms[ZT_PLACE_MAIN], err)) &&
           zt_swap_prepare(job, swap, fill_bridge, &copier, err);
}
