/* One column as the catalog will report it. */
#ifndef ZT_SCHEMA_EVOLUTION_COLUMN_H
#define ZT_SCHEMA_EVOLUTION_COLUMN_H

#include "schema/evolution/work.h"

/* Fills a zeroed column but for its name. `inherited` is the table's collation. */
ZT_MUST_CHECK bool zt_column_define(struct zt_work *work, const struct zt_column_syntax *said,
                                    const struct zt_collation *inherited, struct zt_column *column);

/* What CONVERT TO CHARACTER SET makes of a column that the statement does not define. */
ZT_MUST_CHECK bool zt_column_convert(struct zt_work *work, const struct zt_collation *to,
                                     struct zt_column *column);

#endif
