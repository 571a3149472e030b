/* The names, columns and primary keys of one mapping's tables. */
#ifndef ZT_TARGET_LAYOUT_H
#define ZT_TARGET_LAYOUT_H

#include "sql/connection.h"
#include "zipper/shape.h"

enum zt_place_kind {
    ZT_PLACE_MAIN, /* `<target>` */
    ZT_PLACE_EXPIRED,
    ZT_PLACE_CHANGES,
};

/* One of the tables. {0} is the main one. */
struct zt_place {
    enum zt_place_kind kind;
    int64_t day;
};

static inline int zt_place_compare(struct zt_place a, struct zt_place b)
{
    return a.kind != b.kind ? (int)a.kind - (int)b.kind : (a.day > b.day) - (a.day < b.day);
}

struct zt_layout {
    /* By kind of place. Each has the shape's columns and key, then those that we add. */
    struct zt_schema forms[3];
    size_t form_count; /* of those, the ones that the mapping may make tables of */
    bool is_fitted;    /* zt_layout_fit_page() has changed it */
};

/* For this server. A row that MySQL would refuse gets TEXT and BLOB for its longest columns. The
 * layout lives in `arena` and borrows the shape. */
ZT_MUST_CHECK bool zt_layout_make(struct zt_sql *sql, struct zt_arena *arena,
                                  const struct zt_shape *shape, struct zt_layout *layout,
                                  struct zt_error *err);

/* Goes on in that way until every row fits InnoDB's page, if it can. False if nothing changes.
 * Most tables that could have a larger row never do, so this is for those that turn out to. */
bool zt_layout_fit_page(struct zt_layout *layout, size_t page_size);
/* Does that if it gives the digest: the tables were published so. */
ZT_MUST_CHECK bool zt_layout_follow(struct zt_sql *sql, struct zt_arena *arena,
                                    struct zt_layout *layout, const char *digest,
                                    struct zt_error *err);

/* Differs if any table's definition does. */
const char *zt_layout_digest(struct zt_arena *arena, const struct zt_server *server,
                             const struct zt_layout *layout);

/* A column of our own. A DATETIME has microseconds. */
struct zt_column zt_form_column(const char *name, enum zt_type type, uint32_t length);
/* One column's name and definition, as CREATE TABLE and ALTER TABLE take them. */
void zt_form_add_column(struct zt_buf *out, const struct zt_server *server,
                        const struct zt_schema *form, size_t index);
/* "(columns, PRIMARY KEY (…)) options", as CREATE TABLE takes it. */
void zt_form_add_definition(struct zt_buf *out, const struct zt_server *server,
                            const struct zt_schema *form);
/* The quoted names, with commas between them. */
void zt_form_add_names(struct zt_buf *out, const struct zt_schema *form);

const char *zt_place_name(struct zt_arena *arena, const struct zt_mapping *mapping,
                          struct zt_place place);
/* Under `layout: daily`. */
const char *zt_union_name(struct zt_arena *arena, const struct zt_mapping *mapping);
/* Whether the mapping could have a table of this name. */
bool zt_place_parse(const struct zt_server *server, const struct zt_mapping *mapping,
                    const char *name, struct zt_place *place);

/* Whether the server takes two table names for one. */
bool zt_same_table_name(const struct zt_server *server, const char *a, const char *b);

#endif
