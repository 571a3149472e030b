/* A table as SHOW CREATE TABLE prints it, which alone has all of an index: expressions, parser,
 * comment. */
#ifndef ZT_TARGET_SHOWN_H
#define ZT_TARGET_SHOWN_H

#include "target/target.h"

struct zt_shown_table {
    struct zt_names names;            /* of its columns */
    struct zt_names columns, indexes; /* the definition of each, but the primary key's */
};

/* The result lives in `arena`. */
ZT_MUST_CHECK bool zt_shown_read(const struct zt_target *target, struct zt_arena *arena,
                                 const char *name, struct zt_shown_table *table,
                                 struct zt_error *err);

/* Past a quoted name or string, or else past one byte. */
const char *zt_shown_skip_token(const char *at);
/* The quoted name that begins at `token`. */
const char *zt_shown_unquote(struct zt_arena *arena, const char *token);

#endif
