/* Edits in rising key order, written straight to table files: several times faster than a large
 * batch. A failure shows when they are ingested. */
#ifndef ZT_STORE_INGESTION_H
#define ZT_STORE_INGESTION_H

#include "store/database.h"

struct zt_ingestion;

/* The files wait in `work_folder`. The caller closes the result. */
struct zt_ingestion *zt_ingestion_open(struct zt_db *db, const char *work_folder);
void zt_ingestion_close(struct zt_ingestion **ingestion); /* suits ZT_SCOPED */
void zt_ingestion_put(struct zt_ingestion *ingestion, struct zt_bytes key, struct zt_bytes value);
void zt_ingestion_delete(struct zt_ingestion *ingestion, struct zt_bytes key);
/* Starts a new file, so that no file spans the unrelated keys between two edits. */
void zt_ingestion_cut(struct zt_ingestion *ingestion);
/* Adds all the edits durably, or none, after all that was written before. */
ZT_MUST_CHECK bool zt_ingestion_finish(struct zt_ingestion *ingestion, struct zt_error *err);

#endif
