/* Reads the table to import, as periods of rows in the source's schema. */
#ifndef ZT_IMPORT_OLD_TABLE_H
#define ZT_IMPORT_OLD_TABLE_H

#include "import/import.h"
#include "import/periods.h"

/* Adds every row to `periods`, and counts them in the summary. */
ZT_MUST_CHECK bool zt_old_table_read(const struct zt_import_request *request,
                                     const struct zt_schema *schema, struct zt_periods *periods,
                                     struct zt_import_summary *summary, struct zt_error *err);

#endif
