/* A table's indexes, through one statement's clauses. */
#ifndef ZT_SCHEMA_EVOLUTION_INDEXES_H
#define ZT_SCHEMA_EVOLUTION_INDEXES_H

#include "schema/evolution/columns.h"

/* Sets the new indexes, once the columns are set, and makes the primary key's NOT NULL. */
ZT_MUST_CHECK bool zt_indexes_revise(struct zt_revision *revision);

#endif
