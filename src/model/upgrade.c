#include "model/upgrade.h"

#include <stdlib.h>

#include "base/charset.h"
#include "model/value.h"

struct step {
    const struct zt_bytes *value;
    const char *from_charset, *to_charset; /* if they differ */
};

struct zt_upgrade {
    struct zt_bytes null;
    struct zt_bytes *values; /* of the row at hand, by its schema's columns */
    const struct zt_schema *from;
    struct zt_buf unicode, text;
    size_t step_count;
    struct step steps[];
};

static struct step plan(struct zt_upgrade *upgrade, const struct zt_schema *to,
                        const struct zt_column *column)
{
    const struct zt_default *given = zt_schema_find_default(to, column->id);
    size_t index = zt_schema_find_id(upgrade->from, column->id);
    if (given || index == ZT_NOT_FOUND || upgrade->from->columns[index].is_excluded) {
        return (struct step){.value = given ? &given->value : &upgrade->null};
    }
    const struct zt_column *old = &upgrade->from->columns[index];
    bool converts = zt_column_is_text(old) && zt_column_is_text(column) &&
                    strcmp(old->charset, column->charset) != 0 &&
                    !(zt_column_is_utf8(old) && zt_column_is_utf8(column));
    return (struct step){&upgrade->values[index], converts ? old->charset : NULL, column->charset};
}

struct zt_upgrade *zt_upgrade_new(const struct zt_schema *from, const struct zt_schema *to)
{
    struct zt_upgrade *upgrade =
        zt_alloc(1, sizeof *upgrade + to->column_count * sizeof(struct step));
    upgrade->null = zt_null_encoding();
    upgrade->values = zt_alloc(from->column_count, sizeof *upgrade->values);
    upgrade->from = from;
    for (size_t i = 0; i < to->column_count; i++) {
        if (!to->columns[i].is_excluded) {
            upgrade->steps[upgrade->step_count++] = plan(upgrade, to, &to->columns[i]);
        }
    }
    return upgrade;
}

void zt_upgrade_free(struct zt_upgrade *upgrade)
{
    if (upgrade) {
        zt_buf_free(&upgrade->unicode);
        zt_buf_free(&upgrade->text);
        free(upgrade->values);
        free(upgrade);
    }
}

/* False for NULL, and for text whose bytes the server must have kept as they were. */
static bool convert(struct zt_upgrade *upgrade, const struct step *step)
{
    struct zt_value value = zt_value_of(*step->value);
    upgrade->unicode.size = upgrade->text.size = 0;
    return value.kind == ZT_VALUE_BYTES &&
           zt_charset_to_utf8(&upgrade->unicode, step->from_charset, value.bytes) &&
           zt_charset_from_utf8(&upgrade->text, step->to_charset, zt_buf_bytes(&upgrade->unicode));
}

void zt_upgrade_row(struct zt_upgrade *upgrade, struct zt_bytes row, struct zt_buf *out)
{
    struct zt_reader in = zt_reader_of(row);
    for (size_t i = 0; i < upgrade->from->column_count; i++) {
        if (!upgrade->from->columns[i].is_excluded) {
            upgrade->values[i] = zt_value_skip(&in);
        }
    }
    out->size = 0;
    for (size_t i = 0; i < upgrade->step_count; i++) {
        const struct step *step = &upgrade->steps[i];
        if (step->from_charset && convert(upgrade, step)) {
            zt_put_bytes(out, zt_buf_bytes(&upgrade->text));
        } else {
            zt_buf_add_bytes(out, *step->value);
        }
    }
}
