#include "model/table_name.h"

#include "base/buffer.h"
#include "base/text.h"

bool zt_table_name_equal(struct zt_table_name a, struct zt_table_name b, bool folds_names)
{
    if (!a.table || !b.table) {
        return false;
    }
    return folds_names
               ? zt_text_same_name(a.table, b.table) && zt_text_same_name(a.database, b.database)
               : strcmp(a.table, b.table) == 0 && strcmp(a.database, b.database) == 0;
}

int zt_table_name_compare(struct zt_table_name a, struct zt_table_name b)
{
    int order = strcmp(a.database, b.database);
    return order ? order : strcmp(a.table, b.table);
}

struct zt_table_name zt_table_name_copy(struct zt_arena *arena, struct zt_table_name name)
{
    return name.table ? (struct zt_table_name){zt_arena_text(arena, name.database),
                                               zt_arena_text(arena, name.table)}
                      : (struct zt_table_name){0};
}

static void add_part(struct zt_buf *out, const char *name)
{
    const char *quote = strpbrk(name, ".` *?") ? "`" : "";
    zt_buf_add_text(out, quote);
    for (; *name; name++) {
        zt_buf_add(out, *name == '`' ? "``" : name, *name == '`' ? 2 : 1);
    }
    zt_buf_add_text(out, quote);
}

const char *zt_table_name_text(struct zt_arena *arena, struct zt_table_name name)
{
    ZT_LOCAL_BUF(text);
    add_part(&text, name.database);
    zt_buf_add_byte(&text, '.');
    add_part(&text, name.table);
    return zt_arena_text(arena, zt_buf_text(&text));
}
