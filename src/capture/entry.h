/* What is kept of a transaction until its fate is known: the events that matter, still undecoded.
 * Format 1 of the store holds prepared XA transactions as entries, so these bytes stay readable. */
#ifndef ZT_CAPTURE_ENTRY_H
#define ZT_CAPTURE_ENTRY_H

#include "base/wire.h"
#include "binlog/event.h"
#include "schema/statement/statement.h"

enum zt_entry_kind {
    ZT_ENTRY_TABLE_MAP = 1,
    ZT_ENTRY_ROWS,
    ZT_ENTRY_DDL,
    ZT_ENTRY_UNLOGGED, /* any table's rows may have changed without row events */
    ZT_ENTRY_REACHED,  /* a statement logged as text may have changed one table's */
};

struct zt_ddl_entry {
    struct zt_statement_input input;
    bool is_in_doubt; /* it failed halfway, or may have met a temporary table of the same name */
    bool is_strict;
    struct zt_bytes status; /* of its event */
};

/* Borrows all its bytes. */
struct zt_entry {
    enum zt_entry_kind kind;
    union {
        struct zt_table_map_event table_map;
        struct zt_rows_event rows;
        struct zt_ddl_entry ddl;
        const char *cause;
        size_t table; /* its index in the watch */
    };
};

void zt_entry_write(struct zt_buf *out, const struct zt_entry *entry);
/* False if the bytes are damaged. */
ZT_MUST_CHECK bool zt_entry_read(struct zt_reader *in, struct zt_entry *entry);
/* Says so. Returns false. */
bool zt_fail_as_damaged_transaction(struct zt_error *err);

#endif
