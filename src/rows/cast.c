#include "rows/cast.h"

#include <stdlib.h>

#include "base/charset.h"
#include "model/value_text.h"
#include "zipper/types.h"

struct zt_caster {
    const struct zt_column *columns;
    size_t count;
    struct zt_buf text, recoded;
    struct conversion {
        const struct zt_column *from; /* the type last seen */
        bool is_needed;
        struct zt_buf converted;
    } conversions[];
};

struct zt_caster *zt_caster_new(const struct zt_column *columns, size_t count)
{
    struct zt_caster *caster = zt_alloc(1, sizeof *caster + count * sizeof(struct conversion));
    caster->columns = columns;
    caster->count = count;
    return caster;
}

void zt_caster_free(struct zt_caster *caster)
{
    for (size_t i = 0; i < caster->count; i++) {
        zt_buf_free(&caster->conversions[i].converted);
    }
    zt_buf_free(&caster->text);
    zt_buf_free(&caster->recoded);
    free(caster);
}

static bool needs_conversion(const struct zt_column *from, const struct zt_column *to)
{
    if (zt_column_is_text(to)) {
        return !zt_column_is_text(from) || !zt_type_shares_charset(from, to);
    }
    /* These keep their bytes when the source turns them into a binary type or back. */
    bool is_address = from->type == ZT_TYPE_UUID || from->type == ZT_TYPE_INET;
    return from->type != to->type && !(is_address && zt_type_is_binary(to));
}

/* Through the text that the value prints as. */
static bool convert(struct zt_caster *caster, const struct zt_column *from, struct zt_value value,
                    const struct zt_column *to, struct zt_buf *out)
{
    if (value.kind == ZT_VALUE_TIMESTAMP && value.integer != 0) {
        value.integer = zt_wall_of(value.integer);
    }
    caster->text.size = 0;
    zt_value_add_text(&caster->text, from, &value);
    if (zt_column_is_text(to)) {
        caster->recoded.size = 0;
        zt_charset_to_utf8(&caster->recoded, zt_column_is_text(from) ? from->charset : "utf8mb4",
                           zt_buf_bytes(&caster->text));
        caster->text.size = 0;
        if (!zt_charset_from_utf8(&caster->text, to->charset, zt_buf_bytes(&caster->recoded))) {
            return false;
        }
    }
    out->size = 0;
    return zt_put_from_text(out, to, zt_buf_bytes(&caster->text));
}

bool zt_cast(struct zt_caster *caster, const struct zt_typed_value *typed, struct zt_value *values,
             struct zt_error *err)
{
    for (size_t i = 0; i < caster->count; i++) {
        values[i] = typed[i].value;
        if (values[i].kind == ZT_VALUE_NULL) {
            continue;
        }
        const struct zt_column *column = &caster->columns[i];
        struct conversion *conversion = &caster->conversions[i];
        if (conversion->from != typed[i].column) {
            conversion->from = typed[i].column;
            conversion->is_needed = needs_conversion(conversion->from, column);
        }
        if (!conversion->is_needed) {
            continue;
        }
        if (!convert(caster, conversion->from, values[i], column, &conversion->converted)) {
            return ZT_FAIL(err, ZT_FAILED,
                           "a %s value of '%s' does not fit the published column; list it under "
                           "`exclude`, or export to files",
                           conversion->from->sql_type, column->name);
        }
        values[i] = zt_value_of(zt_buf_bytes(&conversion->converted));
    }
    return true;
}
