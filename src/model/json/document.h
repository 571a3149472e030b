/* The one encoding of JSON documents. The bytes are part of the store's format.
 *
 * A document is a run of tokens. An array is ARRAY, its values and END. An object is OBJECT, then
 * a STRING and a value for each member in the order of zt_json_key_compare(), and END.
 *
 * It keeps the types of MySQL's scalars, but for differences that neither print nor compare: a
 * whole number of 64 bits is an integer, be it signed, unsigned or DECIMAL in the source, and a
 * TIMESTAMP is a DATETIME. */
#ifndef ZT_MODEL_JSON_DOCUMENT_H
#define ZT_MODEL_JSON_DOCUMENT_H

#include "base/wire.h"

/* Of arrays and objects in each other. MySQL's own limit is 100. */
#define ZT_JSON_MAX_DEPTH 128

enum zt_json_kind {
    ZT_JSON_END,
    ZT_JSON_NULL,
    ZT_JSON_FALSE,
    ZT_JSON_TRUE,
    ZT_JSON_ARRAY,
    ZT_JSON_OBJECT,
    ZT_JSON_UNSIGNED, /* magnitude */
    ZT_JSON_NEGATIVE, /* magnitude */
    ZT_JSON_DOUBLE,   /* real */
    /* The rest have text: what MySQL prints, without quotes or escapes. */
    ZT_JSON_DECIMAL,
    ZT_JSON_STRING,
    ZT_JSON_DATE,
    ZT_JSON_TIME,
    ZT_JSON_DATETIME,
    ZT_JSON_OPAQUE, /* any other SQL type; see model/json/opaque.h */
};

struct zt_json_token {
    enum zt_json_kind kind;
    uint64_t magnitude;
    double real;
    struct zt_bytes text; /* borrowed from the document */
};

/* Each appends one token. A mark is a kind that has nothing more to it. */
void zt_json_put_mark(struct zt_buf *document, enum zt_json_kind kind);
void zt_json_put_integer(struct zt_buf *document, bool is_negative, uint64_t magnitude);
void zt_json_put_double(struct zt_buf *document, double real);
/* A DECIMAL that is an integer of 64 bits becomes one. */
void zt_json_put_text(struct zt_buf *document, enum zt_json_kind kind, struct zt_bytes text);

/* The next token. On damaged input it is END, as are all after it, and `overrun` is set. */
struct zt_json_token zt_json_read(struct zt_reader *document);
/* Steps over the next value, with all that is in it, and returns its encoding. */
struct zt_bytes zt_json_skip(struct zt_reader *document);

/* Whether a member or an element comes next, rather than END. */
static inline bool zt_json_has_more(const struct zt_reader *document)
{
    return document->left > 0 && *document->at != ZT_JSON_END;
}

/* MySQL's order: shorter keys first, then by bytes. */
int zt_json_key_compare(struct zt_bytes a, struct zt_bytes b);

#endif
