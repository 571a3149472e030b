/* A table as its server defines it, before we have given it column ids and a key. */
#ifndef ZT_MODEL_DEFINITION_H
#define ZT_MODEL_DEFINITION_H

#include "model/schema.h"

struct zt_unique_index {
    const char *name;
    struct zt_key_part *parts;
    size_t part_count;
};

struct zt_catalog_table {
    bool exists;
    /* Columns alone: they have no ids yet, and no key is chosen. */
    struct zt_schema schema;
    /* Those that can be a key: on NOT NULL columns only. The primary key is "PRIMARY". */
    struct zt_unique_index *indexes;
    size_t index_count;
};

#endif
