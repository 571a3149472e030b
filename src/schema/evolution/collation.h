/* Which collation a statement means, and what its strings become in a character set. */
#ifndef ZT_SCHEMA_EVOLUTION_COLLATION_H
#define ZT_SCHEMA_EVOLUTION_COLLATION_H

#include "schema/evolution/work.h"

/* Each is NULL if the server has no such. */
const struct zt_collation *zt_collation_by_name(const struct zt_server_settings *server,
                                                const char *name);
const struct zt_collation *zt_collation_by_id(const struct zt_server_settings *server, unsigned id);

static inline bool zt_says_charset(const struct zt_charset_syntax *said)
{
    return said->charset || said->collation || said->is_binary;
}

/* `inherited` holds where nothing else is said, and may be NULL. NULL on giving up. */
const struct zt_collation *zt_collation_resolve(struct zt_work *work,
                                                const struct zt_charset_syntax *said,
                                                const struct zt_collation *inherited);

/* Whether each byte below 0x80 is that ASCII character, in a character set or a collation's. */
bool zt_extends_ascii(const char *name);

/* Appends the text as UTF-8. False unless it is valid in that character set. */
ZT_MUST_CHECK bool zt_add_valid_text(struct zt_buf *out, const char *charset, struct zt_bytes text);

/* Appends what a string, or bytes in hex or bits, become in that character set. False if that is
 * not sure, or something would be lost. */
ZT_MUST_CHECK bool zt_literal_add_as(const struct zt_work *work, struct zt_buf *out,
                                     const struct zt_literal *literal, const char *charset);

/* Whether the column's collation surely tells each of its labels from all the others. */
bool zt_labels_are_distinct(const struct zt_column *column);

#endif
