/* A prepared XA transaction as the store keeps it: decoded, so that no excluded column is stored,
 * and table by table, so that a table takes its share to another cohort.
 *
 * It holds the locks on all that it has cascaded into, so those rows are worked out and parked too.
 * For that its rows pass through the writer, which takes them back. */
#ifndef ZT_CAPTURE_PREPARED_H
#define ZT_CAPTURE_PREPARED_H

#include "capture/cascades.h"
#include "capture/sink.h"
#include "store/writer.h"

/* Set the first five members, which are borrowed, and zero the rest. */
struct zt_prepared {
    struct zt_writer *writer;
    const char *xid;
    struct zt_table *const *tables; /* by their index in the watch */
    size_t table_count;
    const struct zt_cascades *cascades;

    struct zt_buf *parts; /* likewise */
    size_t size;
};

/* Parks all that it hears of. */
struct zt_change_sink zt_prepared_sink(struct zt_prepared *prepared);
/* Parks the rest if `is_whole`, and frees it in any case. */
ZT_MUST_CHECK bool zt_prepared_finish(struct zt_prepared *prepared, bool is_whole,
                                      struct zt_error *err);

/* Tells a sink of one parked part. Its rows are unclear unless they have this schema's form. */
ZT_MUST_CHECK bool zt_prepared_read(struct zt_bytes part, const struct zt_schema *schema,
                                    const struct zt_change_sink *sink, size_t table,
                                    struct zt_error *err);

#endif
