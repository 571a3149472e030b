/* One key's chain in a small table, and its zipper rows and changes as text.
 *
 * A schema is a letter for each column, with `k` the key. A row is a digit for each, or `_` for
 * NULL. A period reads "ROW START-END@FILED, " or "ROW START-, ", and a change "ROW DAY TYPE, ". */
#ifndef ZT_TESTS_ZIPPER_FIXTURE_H
#define ZT_TESTS_ZIPPER_FIXTURE_H

#include "unit.h"

#include "model/value.h"
#include "zipper/image.h"
#include "zipper/zipper.h"

struct fixture {
    struct zt_arena arena;
    struct zt_table table;
    struct zt_mapping mapping;
    int64_t until;
    struct zt_operation operations[64];
    size_t operation_count;
    size_t column_count; /* of the shape, while folding */
    struct zt_buf periods, changes;
};

/* The zone is two hours east of UTC. */
static inline int64_t hours(int64_t count)
{
    return (count - 2) * 3600 * ZT_SECOND;
}

static inline struct zt_schema *alter(struct fixture *f, int64_t hour, const char *letters)
{
    struct zt_schema *schema = ZT_APPEND(&f->arena, f->table.schemas, f->table.schema_count);
    schema->since = hours(hour);
    for (const char *letter = letters; *letter; letter++) {
        *ZT_APPEND(&f->arena, schema->columns, schema->column_count) = (struct zt_column){
            .id = (uint32_t)(*letter - 'a' + 1),
            .name = zt_arena_copy(&f->arena, letter, 1),
            .type = ZT_TYPE_INT,
            .charset = "",
        };
    }
    ZT_APPEND(&f->arena, schema->key, schema->key_count)->column = strcspn(letters, "k");
    return schema;
}

static inline struct fixture make_fixture(const char *letters)
{
    struct fixture f = {
        .table = {.database = "d", .name = "t", .load_time = {hours(0)}},
        .mapping = {.start_column = "start_date", .end_column = "end_date"},
        .until = INT64_MAX,
    };
    struct zt_error error;
    assert_true(zt_zone_set("+02:00", &error));
    alter(&f, 0, letters);
    return f;
}

static inline void free_fixture(struct fixture *f)
{
    zt_arena_free(&f->arena);
    zt_buf_free(&f->periods);
    zt_buf_free(&f->changes);
}

#define FIXTURE(name, letters) ZT_SCOPED(free_fixture) struct fixture name = make_fixture(letters)

/* Under the newest schema so far. */
static inline struct zt_operation *add(struct fixture *f, enum zt_operation_kind kind, int64_t hour,
                                       const char *digits)
{
    ZT_LOCAL_BUF(row);
    for (const char *digit = digits; *digit; digit++) {
        if (*digit == '_') {
            zt_put_null(&row);
        } else {
            zt_put_integer(&row, *digit - '0');
        }
    }
    struct zt_operation *operation = &f->operations[f->operation_count++];
    *operation = (struct zt_operation){
        .sequence = f->operation_count,
        .kind = kind,
        .time = {hours(hour)},
        .schema = (uint32_t)f->table.schema_count - 1,
        .row = zt_bytes_of(zt_arena_copy(&f->arena, row.data, row.size), row.size),
    };
    return operation;
}

static inline void add_digits(struct zt_buf *out, const struct zt_cell *cells, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct zt_value value = zt_value_of(cells[i].value);
        zt_buf_add_byte(out, value.kind == ZT_VALUE_NULL ? '_' : (uint8_t)('0' + value.number));
    }
}

static inline void note_period(void *context, const struct zt_period *period)
{
    struct fixture *f = context;
    add_digits(&f->periods, period->cells, f->column_count);
    zt_buf_printf(&f->periods, " %lld-", (long long)period->start);
    if (!period->is_open) {
        zt_buf_printf(&f->periods, "%lld@%lld", (long long)period->end,
                      (long long)period->filed_under);
    }
    zt_buf_add_text(&f->periods, ", ");
}

static inline void note_change(void *context, const struct zt_change *change)
{
    struct fixture *f = context;
    add_digits(&f->changes, change->cells, f->column_count);
    zt_buf_printf(&f->changes, " %lld %s, ", (long long)change->day,
                  zt_change_type_name(change->type));
}

static inline void skip_period(void *context, const struct zt_period *period)
{
    (void)context;
    assert_non_null(period->cells);
}

/* Twice, and with a tail after each operation, since neither may leave a trace. */
static inline void fold_into(struct fixture *f, const struct zt_zipper_sink *sink)
{
    const struct zt_zipper_sink unread = {.period = skip_period};
    struct zt_shape shape;
    struct zt_error error;
    assert_true(zt_shape_make(&f->arena, &f->table, &f->mapping, f->until, &shape, &error));
    f->column_count = shape.column_count;
    struct zt_zipper *zipper = zt_zipper_new(&shape);
    for (int pass = 0; pass < 2; pass++) {
        zt_zipper_reset(zipper);
        for (size_t i = 0; i < f->operation_count; i++) {
            zt_zipper_feed(zipper, &f->operations[i], pass == 0 ? &unread : sink);
            zt_zipper_tail(zipper, &unread);
        }
    }
    zt_zipper_tail(zipper, sink);
    zt_zipper_free(zipper);
}

static inline void fold(struct fixture *f)
{
    f->periods.size = f->changes.size = 0;
    fold_into(f, &(struct zt_zipper_sink){note_period, note_change, .context = f});
}

#endif
