#include "target/readback.h"

#include <stdlib.h>

#include "base/stop.h"
#include "base/text.h"
#include "model/json/parse.h"
#include "model/value_text.h"
#include "sql/quote.h"
#include "target/dialect.h"
#include "zipper/types.h"

struct reader {
    struct zt_target_row row;
    struct zt_value *values;
    struct zt_buf encoded;
    zt_target_row_visitor *visit;
    void *context;
};

static bool put_cell(struct zt_buf *row, const struct zt_column *column, struct zt_bytes text)
{
    uint64_t number = 0;
    if (zt_type_has_labels(column)) {
        return zt_text_to_number(text, &number) && zt_put_choice(row, column, number);
    }
    if (column->type == ZT_TYPE_JSON) {
        ZT_LOCAL_BUF(document);
        struct zt_error ignored;
        bool ok = zt_json_parse(&document, text, &ignored);
        zt_put_json(row, zt_buf_bytes(&document));
        return ok;
    }
    return zt_put_from_text(row, column, text);
}

static bool take_cells(void *context, const struct zt_bytes *cells, struct zt_error *err)
{
    struct reader *reader = context;
    const struct zt_schema *form = reader->row.form;
    reader->encoded.size = 0;
    for (size_t i = 0; i < form->column_count; i++) {
        size_t size = reader->encoded.size;
        if (!cells[i].data) {
            zt_put_null(&reader->encoded);
        } else if (!put_cell(&reader->encoded, &form->columns[i], cells[i])) {
            reader->encoded.size = size;
            zt_put_bytes(&reader->encoded, cells[i]);
        }
    }
    struct zt_reader in = zt_reader_of(zt_buf_bytes(&reader->encoded));
    for (size_t i = 0; i < form->column_count; i++) {
        reader->values[i] = zt_value_read(&in);
    }
    return zt_keep_going(err) && reader->visit(reader->context, &reader->row, err);
}

bool zt_readback(const struct zt_target *target, const struct zt_item *table,
                 const struct zt_schema *form, zt_target_row_visitor *visit, void *context,
                 struct zt_error *err)
{
    ZT_LOCAL_BUF(query);
    for (size_t i = 0; i < form->column_count; i++) {
        const struct zt_column *column = &form->columns[i];
        zt_buf_add_text(&query, i ? ", " : "SELECT ");
        /* A FLOAT prints rounded, but not as a double. */
        zt_sql_format(&query,
                      zt_type_travels_as_number(column) ? "CAST(%N AS UNSIGNED)"
                      : column->type == ZT_TYPE_FLOAT   ? "%N * 1e0"
                                                        : "%N",
                      column->name);
    }
    zt_sql_format(&query, " FROM %N.%N", target->database, table->name);
    struct reader reader = {
        .values = zt_alloc(form->column_count, sizeof *reader.values),
        .visit = visit,
        .context = context,
    };
    reader.row = (struct zt_target_row){table->place, form, .values = reader.values};
    bool ok = zt_sql_each_row(target->sql, zt_buf_bytes(&query), take_cells, &reader, err);
    free(reader.values);
    zt_buf_free(&reader.encoded);
    return ok;
}

/* MySQL 5.7 prints the double 1.0 as 1. */
static void drop_zero_fractions(struct zt_buf *json)
{
    const char *text = zt_buf_text(json);
    size_t size = 0;
    bool is_in_string = false;
    bool is_escaped = false;
    for (size_t i = 0; i < json->size; i++) {
        char byte = text[i];
        if (!is_in_string && byte == '.' && text[i + 1] == '0' && strchr(",]}", text[i + 2])) {
            i++;
            continue;
        }
        is_in_string ^= byte == '"' && !is_escaped;
        is_escaped = byte == '\\' && !is_escaped;
        json->data[size++] = (uint8_t)byte;
    }
    json->size = size;
}

void zt_readback_add_comparable(struct zt_buf *out, const struct zt_server *server,
                                const struct zt_column *column, const struct zt_value *value)
{
    zt_buf_add_byte(out, (uint8_t)value->kind);
    uint64_t number = 0;
    if (value->kind == ZT_VALUE_JSON) {
        ZT_LOCAL_BUF(text); /* typed scalars come back as what they print */
        zt_value_add_text(&text, column, value);
        if (zt_dialect_is_mysql_57(server)) {
            drop_zero_fractions(&text);
        }
        zt_write_sized(out, zt_buf_bytes(&text));
    } else if (value->kind == ZT_VALUE_REAL && value->real == 0 && server->is_mariadb) {
        zt_write_varint(out, 0); /* it has no negative zero */
    } else if (zt_type_has_labels(column) && zt_choice_number(column, value, &number)) {
        zt_write_varint(out, number); /* a SET's labels may have changed their order */
    } else if (value->kind == ZT_VALUE_BYTES || value->kind == ZT_VALUE_DECIMAL) {
        zt_write_sized(out, value->bytes);
    } else if (value->kind != ZT_VALUE_NULL) {
        zt_write_varint(out, value->number);
    }
}
