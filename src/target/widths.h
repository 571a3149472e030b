/* The bytes that a table's rows and keys take, as MySQL and InnoDB count them. */
#ifndef ZT_TARGET_WIDTHS_H
#define ZT_TARGET_WIDTHS_H

#include "model/schema.h"
#include "sql/connection.h"

#define ZT_MAX_ROW_WIDTH 65535

size_t zt_width_of_key(const struct zt_schema *form);
/* By the server's count, where a TEXT or BLOB is only what points to it. */
size_t zt_width_of_row(const struct zt_schema *form);
/* The most that a row can need in its page, once InnoDB has moved out all that it can. */
size_t zt_width_in_page(const struct zt_schema *form);
/* What CREATE TABLE takes that to be, which is no more. */
size_t zt_width_presumed_in_page(const struct zt_server *server, const struct zt_schema *form);
/* The most that InnoDB allows for either. */
size_t zt_width_allowed_in_page(size_t page_size);

/* The longest column outside the key that would take less as TEXT or BLOB, or ZT_NOT_FOUND. */
size_t zt_width_find_longest(const struct zt_schema *form, bool in_page);

#endif
