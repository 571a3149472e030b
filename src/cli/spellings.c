#include "cli/spellings.h"

#include "base/charset.h"
#include "base/text.h"
#include "cli/needs.h"
#include "model/key.h"
#include "source/source.h"
#include "sql/connection.h"
#include "sql/quote.h"

void zt_spellings_free(struct zt_spellings *spellings)
{
    zt_sql_close(spellings->sql);
    zt_index_free(&spellings->answers);
}

static void add_outline(struct zt_buf *out, const char *charset, struct zt_bytes text)
{
    ZT_LOCAL_BUF(unicode);
    zt_charset_to_utf8(&unicode, charset, text);
    zt_text_add_outline(out, zt_buf_bytes(&unicode));
}

void zt_key_add_outline(struct zt_buf *out, const struct zt_schema *schema, struct zt_bytes key)
{
    struct zt_reader in = zt_reader_of(key);
    ZT_LOCAL_BUF(part);
    for (size_t i = 0; i < schema->key_count; i++) {
        const struct zt_column *column = &schema->columns[schema->key[i].column];
        zt_key_read_part(&in, column, &part);
        if (zt_column_is_text(column)) {
            add_outline(out, column->charset, zt_buf_bytes(&part));
        } else {
            zt_buf_add_hex(out, zt_buf_bytes(&part));
        }
        zt_buf_add_byte(out, ' ');
    }
}

static void add_operand(struct zt_buf *out, const char *charset, const struct zt_column *column,
                        struct zt_bytes text)
{
    zt_buf_add_text(out, "CONVERT(CONVERT(");
    zt_sql_add_hex(out, text);
    zt_sql_format(out, " USING %N) USING %N) COLLATE %N", charset, column->charset,
                  column->collation);
}

static bool ask(struct zt_spellings *spellings, const char *question, bool *is_true,
                struct zt_error *err)
{
    struct zt_invocation *call = spellings->call;
    if (!spellings->sql && zt_need_passwords(call, err)) {
        spellings->sql = zt_sql_connect(&call->settings.source, ZT_SOURCE_TIMEOUT_SECONDS, err);
    }
    ZT_LOCAL_ARENA(arena);
    struct zt_result result;
    if (!spellings->sql ||
        !zt_sql_queryf(spellings->sql, &arena, &result, err, "SELECT %s", question)) {
        return ZT_FAIL(err, ZT_FAILED,
                       "the store has another spelling of that text, and the source cannot be "
                       "asked whether it is the same, so nothing was changed: %s",
                       err->message);
    }
    *is_true = zt_result_number(&result, 0, 0);
    return true;
}

/* Both are in `charset`. */
static bool is_same_text(struct zt_spellings *spellings, const char *charset,
                         const struct zt_column *column, struct zt_bytes a, struct zt_bytes b)
{
    static bool answers[] = {false, true};
    if (!zt_column_is_text(column) || !column->collation[0] || spellings->failure.kind) {
        return false;
    }
    ZT_LOCAL_BUF(question);
    add_operand(&question, charset, column, a);
    zt_buf_add_text(&question, " = ");
    add_operand(&question, charset, column, b);
    const bool *known = zt_index_get(&spellings->answers, zt_buf_text(&question));
    bool is_same = known && *known;
    struct zt_error err;
    if (!known && !ask(spellings, zt_buf_text(&question), &is_same, &err)) {
        spellings->failure = err;
    }
    zt_index_put(&spellings->answers, zt_buf_text(&question), &answers[is_same]);
    return is_same;
}

bool zt_spellings_same_value(struct zt_spellings *spellings, const struct zt_column *column,
                             struct zt_bytes a, struct zt_bytes b)
{
    if (zt_bytes_equal(a, b) || !zt_column_is_text(column)) {
        return zt_bytes_equal(a, b);
    }
    struct zt_value values[] = {zt_value_of(a), zt_value_of(b)};
    if (values[0].kind != ZT_VALUE_BYTES || values[1].kind != ZT_VALUE_BYTES) {
        return false;
    }
    ZT_LOCAL_BUF(first);
    ZT_LOCAL_BUF(second);
    add_outline(&first, column->charset, values[0].bytes);
    add_outline(&second, column->charset, values[1].bytes);
    return zt_bytes_equal(zt_buf_bytes(&first), zt_buf_bytes(&second)) &&
           is_same_text(spellings, column->charset, column, values[0].bytes, values[1].bytes);
}

bool zt_spellings_same_key(struct zt_spellings *spellings, const struct zt_table *table,
                           struct zt_bytes a, struct zt_bytes b)
{
    const struct zt_schema *newest = zt_table_schema(table);
    struct zt_reader keys[] = {zt_reader_of(a), zt_reader_of(b)};
    ZT_LOCAL_BUF(first);
    ZT_LOCAL_BUF(second);
    bool is_same = true;
    for (size_t i = 0; is_same && i < newest->key_count; i++) {
        const struct zt_column *column = &newest->columns[newest->key[i].column];
        zt_key_read_part(&keys[0], column, &first);
        zt_key_read_part(&keys[1], column, &second);
        bool differs = !zt_bytes_equal(zt_buf_bytes(&first), zt_buf_bytes(&second));
        for (size_t s = 0; differs && is_same && s < table->schema_count; s++) {
            size_t index = zt_schema_find_id(&table->schemas[s], column->id);
            is_same = index == ZT_NOT_FOUND ||
                      is_same_text(spellings, column->charset, &table->schemas[s].columns[index],
                                   zt_buf_bytes(&first), zt_buf_bytes(&second));
        }
    }
    return is_same;
}
