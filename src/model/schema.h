/* A source table's columns at one time. Plain data, owned by the arena it was read into. */
#ifndef ZT_MODEL_SCHEMA_H
#define ZT_MODEL_SCHEMA_H

#include "base/buffer.h"
#include "base/memory.h"

/* Each type with the value kind that it holds, and what `length` and `scale` mean for it. */
enum zt_type {
    ZT_TYPE_INT,       /* integer; length in bytes: 1, 2, 3, 4 or 8 */
    ZT_TYPE_DECIMAL,   /* integer or decimal; length is the precision, scale the scale */
    ZT_TYPE_FLOAT,     /* real; length in bytes: 4 or 8 */
    ZT_TYPE_BIT,       /* integer; length in bits */
    ZT_TYPE_YEAR,      /* integer: 0, or 1901 to 2155 */
    ZT_TYPE_DATE,      /* datetime */
    ZT_TYPE_DATETIME,  /* datetime; scale is the digits of the fraction */
    ZT_TYPE_TIMESTAMP, /* timestamp; scale likewise */
    ZT_TYPE_TIME,      /* time; scale likewise */
    ZT_TYPE_CHAR,      /* bytes without the padding; length in characters */
    ZT_TYPE_VARCHAR,   /* bytes; length in characters */
    ZT_TYPE_TEXT,      /* bytes; length is 1 to 4, for TINYTEXT to LONGTEXT */
    ZT_TYPE_BINARY,    /* bytes with the padding; length in bytes */
    ZT_TYPE_VARBINARY, /* bytes; length in bytes */
    ZT_TYPE_BLOB,      /* bytes; length is 1 to 4, for TINYBLOB to LONGBLOB */
    ZT_TYPE_ENUM,      /* bytes: the label; or the invalid value */
    ZT_TYPE_SET,       /* bytes: the labels, joined by commas */
    ZT_TYPE_JSON,      /* json. MariaDB's JSON is ZT_TYPE_TEXT */
    ZT_TYPE_GEOMETRY,  /* bytes: the SRID, then WKB */
    ZT_TYPE_VECTOR,    /* bytes: little-endian floats; length in dimensions */
    ZT_TYPE_UUID,      /* bytes: 16, in the order in which they print */
    ZT_TYPE_INET,      /* bytes in network order; length is 4 or 16 */
    ZT_TYPE_COUNT,
};

/* No text in it is NULL. */
struct zt_column {
    uint32_t id; /* the same through renames, moves and changes of type; from 1 */
    enum zt_type type;
    const char *name;
    /* As the catalog prints it: "int(6) unsigned zerofill". Just "enum" or "set" for those. */
    const char *sql_type;
    uint32_t length;
    uint32_t scale;
    uint32_t octets; /* CHAR, VARCHAR, BINARY and VARBINARY: the most bytes in a value */
    bool is_unsigned;
    bool is_nullable;
    bool is_excluded;      /* in the source's rows but not in ours */
    bool is_converted;     /* it has had another character set, and its text compares as text */
    const char *charset;   /* "" unless it holds text. MySQL's "utf8" is "utf8mb3" */
    const char *collation; /* likewise */
    const char *comment;
    bool has_srid;
    uint32_t srid;
    struct zt_bytes *labels; /* ENUM and SET. UTF-8, unless the charset is "binary" */
    size_t label_count;
};

struct zt_key_part {
    size_t column;   /* an index into the schema's columns */
    uint32_t prefix; /* the characters or bytes indexed, or 0 for all */
    bool is_descending;
};

/* What a statement put into a column that it added, in every row. */
struct zt_default {
    uint32_t column_id;
    struct zt_bytes value; /* one of model/value.h */
};

struct zt_schema {
    struct zt_column *columns; /* in the table's order, excluded ones too */
    size_t column_count;
    struct zt_key_part *key; /* in the order of the unique index */
    size_t key_count;
    const char *key_index; /* that index's name */
    int64_t since;         /* the instant from which it held */
    /* Of the statement that made it. NULL is listed only for a column that was there before. */
    struct zt_default *defaults;
    size_t default_count;
    /* Unless it is 0: the transaction in which each live row got those, though none is stored. */
    uint64_t fill_sequence;
    /* Only in a merged table: the ids of the columns that the shards with this schema have dropped.
     * Any other that it lacks they have yet to get. */
    uint32_t *dropped;
    size_t dropped_count;
};

#define ZT_NOT_FOUND SIZE_MAX

/* A column's index, or ZT_NOT_FOUND. Names match in any letter case. */
size_t zt_schema_find_name(const struct zt_schema *schema, const char *name);
size_t zt_schema_find_id(const struct zt_schema *schema, uint32_t id);
bool zt_schema_is_key(const struct zt_schema *schema, size_t column);
/* NULL if the schema's statement gave that column none. */
const struct zt_default *zt_schema_find_default(const struct zt_schema *schema, uint32_t id);

bool zt_column_equal(const struct zt_column *a, const struct zt_column *b);
bool zt_key_parts_equal(const struct zt_key_part *a, const struct zt_key_part *b, size_t count);
/* The columns and the key. */
bool zt_schema_equal(const struct zt_schema *a, const struct zt_schema *b);
/* Without the defaults. */
struct zt_schema zt_schema_copy(struct zt_arena *arena, const struct zt_schema *schema);

/* CHAR, VARCHAR and TEXT: the value is in the column's character set. */
bool zt_column_is_text(const struct zt_column *column);
/* Whether the values' bytes are UTF-8 as they stand. */
bool zt_column_is_utf8(const struct zt_column *column);
/* Whether it holds text whose collation ignores trailing spaces. */
bool zt_column_pads(const struct zt_column *column);
/* Whether a UTF-8 label only stands in for one that the catalog misprints. The mark is a space at
 * the end, which the server strips from every real one. */
static inline bool zt_label_is_unconfirmed(struct zt_bytes label)
{
    return label.size > 0 && label.data[label.size - 1] == ' ';
}

/* The label's index, or ZT_NOT_FOUND. */
size_t zt_column_find_label(const struct zt_column *column, struct zt_bytes label);

#endif
