#include "target/carry.h"

#include "rows/cast.h"
#include "sql/literal.h"
#include "sql/quote.h"
#include "target/type_sql.h"
#include "zipper/types.h"

static bool is_exact_number(const struct zt_column *column)
{
    return column->type == ZT_TYPE_INT || column->type == ZT_TYPE_DECIMAL;
}

static bool has_same_type(const struct zt_column *a, const struct zt_column *b)
{
    ZT_LOCAL_BUF(a_text);
    ZT_LOCAL_BUF(b_text);
    zt_type_add_sql(&a_text, a);
    zt_type_add_sql(&b_text, b);
    return zt_bytes_equal(zt_buf_bytes(&a_text), zt_buf_bytes(&b_text));
}

/* Whether storing the one's value in the other is exact. */
static bool is_assignable(const struct zt_column *from, const struct zt_column *to)
{
    if (is_exact_number(from) || zt_type_is_binary(from)) {
        return is_exact_number(from) ? is_exact_number(to) : zt_type_is_binary(to);
    }
    switch (from->type) {
    case ZT_TYPE_DATE:
        return to->type == ZT_TYPE_DATE || to->type == ZT_TYPE_DATETIME;
    case ZT_TYPE_FLOAT: /* FLOAT(7,3) rounds */
        return to->type == from->type && (!strchr(to->sql_type, '(') || has_same_type(from, to));
    default:
        return to->type == from->type;
    }
}

static bool keeps_numbers(const struct zt_column *from, const struct zt_column *to)
{
    bool keeps = from->label_count <= to->label_count;
    for (size_t i = 0; keeps && i < from->label_count; i++) {
        keeps = zt_bytes_equal(from->labels[i], to->labels[i]);
    }
    return keeps;
}

/* By number: the server would match labels in their collation, which can take two for one. */
static bool add_renumbering(struct zt_buf *out, const struct zt_column *from,
                            const struct zt_column *to)
{
    ZT_LOCAL_BUF(number);
    zt_sql_format(&number, "CAST(%N AS UNSIGNED)", from->name);
    if (keeps_numbers(from, to)) {
        zt_buf_add_bytes(out, zt_buf_bytes(&number));
        return true;
    }
    bool is_enum = from->type == ZT_TYPE_ENUM;
    zt_sql_format(out, is_enum ? "CAST(ELT(%s + 1, 0" : "(0", zt_buf_text(&number));
    for (size_t i = 0; i < from->label_count; i++) {
        uint64_t index = zt_column_find_label(to, from->labels[i]);
        if (index == ZT_NOT_FOUND) {
            return false;
        }
        if (is_enum) {
            zt_sql_format(out, ", %U", index + 1);
        } else {
            zt_sql_format(out, " | ((%s >> %U) & 1) << %U", zt_buf_text(&number), (uint64_t)i,
                          index);
        }
    }
    zt_buf_add_text(out, is_enum ? ") AS UNSIGNED)" : ")");
    return true;
}

static void add_spelling(struct zt_buf *out, const struct zt_column *from)
{
    zt_sql_format(out, "ELT(CAST(%N AS UNSIGNED) + 1, ''", from->name);
    for (size_t i = 0; i < from->label_count; i++) {
        zt_buf_add_text(out, ", ");
        zt_sql_add_string(out, from->labels[i]);
    }
    zt_buf_add_byte(out, ')');
}

static bool add_expression(struct zt_buf *out, struct zt_carried_column *carried,
                           const struct zt_column *to)
{
    const struct zt_column *from = carried->from;
    if (zt_type_travels_as_number(from) && to->type == from->type) {
        return add_renumbering(out, from, to);
    }
    if (from->type == ZT_TYPE_ENUM && zt_column_is_text(to)) {
        add_spelling(out, from);
        return strcmp(to->charset, "utf8mb4") == 0 && strcmp(from->charset, "binary") != 0;
    }
    if (zt_column_is_text(from) && zt_column_is_text(to)) {
        /* The server lets any byte into an ascii column. */
        carried->is_recoded =
            strcmp(from->charset, to->charset) != 0 &&
            !(strcmp(from->charset, "utf8mb3") == 0 && strcmp(to->charset, "utf8mb4") == 0);
        zt_sql_format(out, carried->is_recoded ? "CONVERT(%N USING %N)" : "%N", from->name,
                      to->charset);
        return true;
    }
    zt_sql_add_name(out, from->name);
    return is_assignable(from, to);
}

/* Whether the server need not touch the stored values. */
static bool is_extension(const struct zt_column *from, const struct zt_column *to)
{
    bool is_varying = from->type == ZT_TYPE_VARCHAR || from->type == ZT_TYPE_VARBINARY;
    return has_same_type(from, to) ||
           (from->type == to->type && strcmp(from->collation, to->collation) == 0 &&
            (is_varying ? from->length <= to->length
                        : zt_type_has_labels(from) && keeps_numbers(from, to)));
}

static size_t find_column(const struct zt_shape *shape, uint32_t id)
{
    for (size_t i = 0; i < shape->column_count; i++) {
        if (shape->columns[i].id == id) {
            return i;
        }
    }
    return ZT_NOT_FOUND;
}

/* As a row of the first schema shows it. It lives in the job's arena. */
static bool find_constant(struct zt_job *job, const struct zt_shape_column *column,
                          const struct zt_column *to, struct zt_value *constant)
{
    struct zt_typed_value typed = {column->absent[0].column, zt_value_of(column->absent[0].value)};
    struct zt_caster *caster = zt_caster_new(to, 1);
    struct zt_error unfit;
    bool ok = zt_cast(caster, &typed, constant, &unfit);
    if (ok && (constant->kind == ZT_VALUE_BYTES || constant->kind == ZT_VALUE_DECIMAL ||
               constant->kind == ZT_VALUE_JSON)) {
        struct zt_bytes bytes = constant->bytes;
        constant->bytes =
            zt_bytes_of(zt_arena_copy(&job->arena, bytes.data, bytes.size), bytes.size);
    }
    zt_caster_free(caster);
    return ok;
}

static bool plan_addition(struct zt_job *job, const struct zt_shape *last, size_t index,
                          struct zt_carried_column *carried, struct zt_buf *expression)
{
    const struct zt_shape_column *column = &job->shape.columns[index];
    const struct zt_column *to = &job->layout.forms[ZT_PLACE_MAIN].columns[index];
    for (size_t s = 0; s < last->table->schema_count; s++) {
        if (column->versions[s] ||
            !zt_bytes_equal(column->absent[s].value, column->absent[0].value)) {
            return false;
        }
    }
    /* A constant is not masked yet. A new column under `mask` is a change of settings anyway. */
    if ((column->is_masked && column->absent[0].column) ||
        !find_constant(job, column, to, &carried->constant)) {
        return false;
    }
    carried->is_redefined = true;
    zt_sql_add_literal(expression, to, &carried->constant);
    return true;
}

static bool is_read_alike(const struct zt_shape *last, size_t was,
                          const struct zt_shape_column *column)
{
    const struct zt_shape_column *before = &last->columns[was];
    bool is_alike =
        before->is_ignored == column->is_ignored && before->is_masked == column->is_masked;
    for (size_t s = 0; is_alike && s < last->table->schema_count; s++) {
        is_alike = zt_bytes_equal(before->absent[s].value, column->absent[s].value);
    }
    return is_alike;
}

/* Rows that tied may not tie any more. New ties need no care: the copy fails on them. */
static const char *check_key(const struct zt_job *job, struct zt_carry *carry)
{
    const struct zt_schema *form = &job->layout.forms[ZT_PLACE_MAIN];
    const struct zt_schema *last = &carry->from->forms[ZT_PLACE_MAIN];
    for (size_t i = 0; i < job->shape.key_count; i++) {
        size_t index = form->key[i].column;
        if (carry->columns[index].from != &last->columns[last->key[i].column]) {
            return "its key has changed";
        }
        if (form->key[i].prefix != last->key[i].prefix ||
            !is_extension(carry->columns[index].from, &form->columns[index])) {
            carry->fits_in_place = false;
            if (job->published.ties[0]) {
                return "it has keys that were equal in their collation";
            }
        }
    }
    return NULL;
}

const char *zt_carry_plan(struct zt_job *job, const struct zt_job *last, struct zt_carry *carry)
{
    const struct zt_shape *shape = &job->shape;
    *carry = (struct zt_carry){
        .from = &last->layout,
        .columns = zt_arena_alloc(&job->arena, shape->column_count, sizeof *carry->columns),
        .keeps_names = true,
        .fits_in_place = true,
    };
    size_t kept = 0;
    for (size_t i = 0; i < shape->column_count; i++) {
        struct zt_carried_column *carried = &carry->columns[i];
        const struct zt_column *to = &job->layout.forms[ZT_PLACE_MAIN].columns[i];
        size_t was = find_column(&last->shape, shape->columns[i].id);
        ZT_LOCAL_BUF(expression);
        bool is_exact = false;
        if (was == ZT_NOT_FOUND) {
            is_exact = plan_addition(job, &last->shape, i, carried, &expression);
        } else {
            const struct zt_column *from = &last->layout.forms[ZT_PLACE_MAIN].columns[was];
            carried->from = from;
            carried->is_redefined =
                !has_same_type(from, to) || strcmp(from->comment, to->comment) != 0;
            carry->keeps_names &= strcmp(from->name, to->name) == 0;
            carry->fits_in_place &= was == kept++ && is_extension(from, to);
            is_exact = is_read_alike(&last->shape, was, &shape->columns[i]) &&
                       add_expression(&expression, carried, to);
        }
        if (!is_exact) {
            return zt_arena_printf(&job->arena, "the values of '%s' change", to->name);
        }
        carried->expression = zt_arena_text(&job->arena, zt_buf_text(&expression));
    }
    carry->fits_in_place &= carry->keeps_names;
    if (kept < last->shape.column_count) {
        return "a column is no longer published";
    }
    return shape->key_count == last->shape.key_count ? check_key(job, carry)
                                                     : "its key has changed";
}
