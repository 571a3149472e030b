#include "binlog/table_map.h"

#include <stdlib.h>

#include "binlog/damage.h"
#include "binlog/decimal.h"
#include "binlog/metadata.h"
#include "binlog/packed.h"
#include "binlog/temporal.h"

#define MAX_COLUMNS 4096 /* the servers' own limit */

static uint8_t integer_size(enum zt_column_code code)
{
    switch (code) {
    case ZT_CODE_INT1:
        return 1;
    case ZT_CODE_INT2:
        return 2;
    case ZT_CODE_INT3:
        return 3;
    case ZT_CODE_INT4:
        return 4;
    default:
        return 8;
    }
}

/* Each fit_ function reads a field's parameters, sets its sizes, and says whether it is the
 * column that the schema has there. */

/* ENUM and SET come under CHAR's code, with their own in the parameters. */
static bool fit_char(struct zt_logged_column *field, struct zt_reader *parameters)
{
    const struct zt_column *column = field->column;
    unsigned first = zt_read_byte(parameters);
    /* Two bits that are set in all three codes hold the inverted top of the size. */
    unsigned octets = (~first & 0x30) << 4 | zt_read_byte(parameters);
    field->code = (enum zt_column_code)(first | 0x30);
    if (field->code == ZT_CODE_ENUM) {
        field->size = column->label_count < 256 ? 1 : 2;
        return column->type == ZT_TYPE_ENUM && octets == field->size;
    }
    if (field->code == ZT_CODE_SET) {
        field->size = column->label_count > 32 ? 8 : (uint8_t)((column->label_count + 7) / 8);
        return column->type == ZT_TYPE_SET && octets == field->size;
    }
    field->prefix = octets < 256 ? 1 : 2;
    bool is_char = column->type == ZT_TYPE_CHAR || column->type == ZT_TYPE_BINARY;
    return field->code == ZT_CODE_CHAR &&
           ((is_char && octets == column->octets) ||
            (column->type == ZT_TYPE_UUID && octets == ZT_UUID_SIZE) ||
            (column->type == ZT_TYPE_INET && octets == column->length));
}

static bool fit_varchar(struct zt_logged_column *field, struct zt_reader *parameters)
{
    const struct zt_column *column = field->column;
    uint64_t octets = zt_read_le(parameters, 2);
    field->prefix = octets < 256 ? 1 : 2;
    if (column->type == ZT_TYPE_VECTOR) { /* as MariaDB has it */
        return octets == column->length * sizeof(float);
    }
    bool has_header = field->code == ZT_CODE_COMPRESSED_VARCHAR;
    return (column->type == ZT_TYPE_VARCHAR || column->type == ZT_TYPE_VARBINARY) &&
           octets == (uint64_t)column->octets + has_header;
}

static bool fit_blob(struct zt_logged_column *field, struct zt_reader *parameters)
{
    const struct zt_column *column = field->column;
    field->prefix = zt_read_byte(parameters);
    if (field->prefix < 1 || field->prefix > 4) {
        return false;
    }
    switch (field->code) {
    case ZT_CODE_JSON:
        return column->type == ZT_TYPE_JSON;
    case ZT_CODE_GEOMETRY:
        return column->type == ZT_TYPE_GEOMETRY;
    case ZT_CODE_VECTOR:
        return column->type == ZT_TYPE_VECTOR;
    default:
        return (column->type == ZT_TYPE_TEXT || column->type == ZT_TYPE_BLOB) &&
               field->prefix == column->length;
    }
}

static bool fit_decimal(struct zt_logged_column *field, struct zt_reader *parameters)
{
    const struct zt_column *column = field->column;
    unsigned precision = zt_read_byte(parameters);
    unsigned scale = zt_read_byte(parameters);
    field->size = zt_decimal_size(precision, scale);
    return column->type == ZT_TYPE_DECIMAL && precision == column->length &&
           scale == column->scale && field->size > 0;
}

static bool fit_bit(struct zt_logged_column *field, struct zt_reader *parameters)
{
    unsigned bits = zt_read_byte(parameters);
    bits += 8U * zt_read_byte(parameters);
    field->size = (uint8_t)((bits + 7) / 8);
    return field->column->type == ZT_TYPE_BIT && bits == field->column->length && bits <= 64;
}

/* The old codes have no parameters: only the schema knows their fraction. */
static bool fit_temporal(struct zt_logged_column *field, struct zt_reader *parameters,
                         enum zt_type type)
{
    const struct zt_column *column = field->column;
    unsigned scale = field->code >= ZT_CODE_TIMESTAMP ? zt_read_byte(parameters) : column->scale;
    field->size = zt_temporal_size(field->code, scale);
    return column->type == type && scale == column->scale && field->size > 0;
}

static bool fit(struct zt_logged_column *field, struct zt_reader *parameters)
{
    const struct zt_column *column = field->column;
    switch (field->code) {
    case ZT_CODE_INT1:
    case ZT_CODE_INT2:
    case ZT_CODE_INT3:
    case ZT_CODE_INT4:
    case ZT_CODE_INT8:
        field->size = integer_size(field->code);
        return column->type == ZT_TYPE_INT && column->length == field->size;
    case ZT_CODE_FLOAT:
    case ZT_CODE_DOUBLE:
        field->size = field->code == ZT_CODE_FLOAT ? sizeof(float) : sizeof(double);
        return zt_read_byte(parameters) == field->size && column->type == ZT_TYPE_FLOAT &&
               column->length == field->size;
    case ZT_CODE_DECIMAL:
        return fit_decimal(field, parameters);
    case ZT_CODE_BIT:
        return fit_bit(field, parameters);
    case ZT_CODE_YEAR:
        field->size = 1;
        return column->type == ZT_TYPE_YEAR;
    case ZT_CODE_DATE:
        return fit_temporal(field, parameters, ZT_TYPE_DATE);
    case ZT_CODE_DATETIME:
    case ZT_CODE_OLD_DATETIME:
        return fit_temporal(field, parameters, ZT_TYPE_DATETIME);
    case ZT_CODE_TIMESTAMP:
    case ZT_CODE_OLD_TIMESTAMP:
        return fit_temporal(field, parameters, ZT_TYPE_TIMESTAMP);
    case ZT_CODE_TIME:
    case ZT_CODE_OLD_TIME:
        return fit_temporal(field, parameters, ZT_TYPE_TIME);
    case ZT_CODE_CHAR:
        return fit_char(field, parameters);
    case ZT_CODE_VARCHAR:
    case ZT_CODE_COMPRESSED_VARCHAR:
        return fit_varchar(field, parameters);
    case ZT_CODE_BLOB:
    case ZT_CODE_COMPRESSED_BLOB:
    case ZT_CODE_JSON:
    case ZT_CODE_GEOMETRY:
    case ZT_CODE_VECTOR:
        return fit_blob(field, parameters);
    default:
        return false;
    }
}

/* MariaDB keeps each long UNIQUE index's hash in a BIGINT after the table's own columns. */
static bool has_columns_of(const struct zt_table_map_event *map, struct zt_bytes codes,
                           const struct zt_schema *schema)
{
    for (size_t i = schema->column_count; i < codes.size; i++) {
        if (!map->is_mariadb || codes.data[i] != ZT_CODE_INT8) {
            return false;
        }
    }
    return codes.size >= schema->column_count;
}

static bool fit_all(struct zt_logged_column *fields, struct zt_bytes codes,
                    struct zt_reader *parameters, const struct zt_schema *schema,
                    struct zt_error *err)
{
    for (size_t i = 0; i < codes.size; i++) {
        struct zt_logged_column *field = &fields[i];
        field->code = (enum zt_column_code)codes.data[i];
        if (i >= schema->column_count) {
            field->size = integer_size(field->code);
            continue;
        }
        field->column = &schema->columns[i];
        field->is_stored = !field->column->is_excluded;
        if (!fit(field, parameters)) {
            return ZT_FAIL(err, ZT_NEEDS_FIX,
                           "column `%s` is %s, but the binlog has another type or width there "
                           "(type code %u)",
                           field->column->name, field->column->sql_type, field->code);
        }
    }
    return (!parameters->overrun && parameters->left == 0) || zt_fail_damaged("table map", err);
}

struct zt_logged_column *zt_table_map_fields(const struct zt_table_map_event *map,
                                             const struct zt_schema *schema, size_t *count,
                                             struct zt_error *err)
{
    struct zt_reader in = zt_reader_of(map->columns);
    struct zt_bytes codes = zt_read_packed_bytes(&in);
    struct zt_reader parameters = zt_reader_of(zt_read_packed_bytes(&in));
    zt_read_bitmap(&in, codes.size); /* which are nullable */
    if (in.overrun || codes.size == 0 || codes.size > MAX_COLUMNS) {
        zt_fail_damaged("table map", err);
        return NULL;
    }
    if (!has_columns_of(map, codes, schema)) {
        zt_error_set(err, ZT_NEEDS_FIX, "the table has %zu columns, but the binlog has %zu",
                     schema->column_count, codes.size);
        return NULL;
    }
    struct zt_logged_column *fields = zt_alloc(codes.size, sizeof *fields);
    *count = codes.size;
    if (fit_all(fields, codes, &parameters, schema, err) &&
        zt_metadata_check(map, zt_read_rest(&in), fields, *count, err)) {
        return fields;
    }
    free(fields);
    return NULL;
}
