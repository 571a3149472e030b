/* JSON columns in a scan, to the same bytes that the log gives. The text of a document hides its
 * typed scalars, so documents in which one may hide are asked for again. */
#ifndef ZT_SOURCE_JSON_SCAN_H
#define ZT_SOURCE_JSON_SCAN_H

#include "base/buffer.h"
#include "base/error.h"
#include "sql/connection.h"

/* Appends the document that `server` printed as `text`, as model/json/document.h encodes it. If
 * *is_sure comes back false, the server's types may differ: use zt_json_scan_exact(). */
ZT_MUST_CHECK bool zt_json_scan_text(const struct zt_server *server, struct zt_buf *document,
                                     struct zt_bytes text, bool *is_sure, struct zt_error *err);

/* One document that needs the server's types. */
struct zt_json_doubt {
    struct zt_bytes text;    /* as it was scanned */
    struct zt_bytes column;  /* its quoted name */
    struct zt_bytes where;   /* a condition that finds its row */
    struct zt_buf *document; /* replaced with the exact document */
};

/* Settles many doubts about one table (its quoted name) in few statements. A row that has changed
 * or gone meanwhile may get any valid document: the log has its earlier value. */
ZT_MUST_CHECK bool zt_json_scan_exact(struct zt_sql *sql, struct zt_bytes table,
                                      const struct zt_json_doubt *doubts, size_t count,
                                      struct zt_error *err);

#endif
