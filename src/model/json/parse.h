/* JSON text to the encoding of model/json/document.h. */
#ifndef ZT_MODEL_JSON_PARSE_H
#define ZT_MODEL_JSON_PARSE_H

#include "base/error.h"
#include "base/wire.h"

/* Appends the document. Of equal keys the last counts. What MySQL printed prints the same again:
 * a number is a DECIMAL if a double would print otherwise, and strings may hold the raw control
 * characters of MySQL 5.7. Fails on other text that is not JSON, and past ZT_JSON_MAX_DEPTH. */
ZT_MUST_CHECK bool zt_json_parse(struct zt_buf *document, struct zt_bytes text,
                                 struct zt_error *err);

/* Reads one string in quotes, and appends what it stands for. */
ZT_MUST_CHECK bool zt_json_parse_string(struct zt_buf *out, struct zt_reader *in);

#endif
