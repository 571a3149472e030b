/* Works out what foreign keys did to the followed tables, from a parent's row events and the rows
 * in the store. It serves the tables that the watch traces. A table is given by its index there. */
#ifndef ZT_CAPTURE_CASCADES_H
#define ZT_CAPTURE_CASCADES_H

#include "capture/sink.h"
#include "capture/watch.h"
#include "store/writer.h"

struct zt_cascades;

/* Borrows all. It is out of date after DDL on a table with a foreign key that acts, or on its
 * ancestors. The caller frees the result. */
struct zt_cascades *zt_cascades_new(const struct zt_watch *watch, struct zt_writer *writer,
                                    struct zt_table *const *tables);
void zt_cascades_free(struct zt_cascades *cascades); /* accepts NULL */

/* Call before each reading of a transaction. */
void zt_cascades_begin(struct zt_cascades *cascades, int64_t time);
/* Lets go of the store's files. Call after each commit of the writer. */
void zt_cascades_rest(struct zt_cascades *cascades);

/* Whether it looks up that table's rows. */
bool zt_cascades_reads(const struct zt_cascades *cascades, size_t table);
/* The writer's rows of that table are not the source's, for the rest of the transaction. */
void zt_cascades_distrust(struct zt_cascades *cascades, size_t table);

/* While this is set, a lookup that would have to read much of a table's chains fails instead, with
 * no error, and defers the table, with those that cascades pass through to it or from it. */
void zt_cascades_allow_deferring(struct zt_cascades *cascades, bool is_allowed);
bool zt_cascades_defers_any(const struct zt_cascades *cascades);
bool zt_cascades_defers(const struct zt_cascades *cascades, size_t table);

/* Takes a delete or update, after the sink has had the parent's own rows. The sink must put each
 * row in the writer before it returns. It hears of a `cascade` that cannot be worked out. */
ZT_MUST_CHECK bool zt_cascades_take(struct zt_cascades *cascades, const struct zt_watched *parent,
                                    const struct zt_table_map_event *map,
                                    const struct zt_rows_event *rows,
                                    const struct zt_change_sink *sink, struct zt_error *err);

#endif
