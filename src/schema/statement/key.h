/* The definitions of indexes, foreign keys and checks. */
#ifndef ZT_SCHEMA_STATEMENT_KEY_H
#define ZT_SCHEMA_STATEMENT_KEY_H

#include "schema/statement/parser.h"

bool zt_key_is_next(const struct zt_parser *parser);
/* Reads one to the clause's end, and adds a clause unless it is a check. */
ZT_MUST_CHECK bool zt_key_read(struct zt_parser *parser);

/* The pieces that CREATE INDEX and a column's definition share with that. */

/* An index's name, with the primary key's in capitals. */
const char *zt_key_take_name(struct zt_parser *parser);
/* Any of UNIQUE, FULLTEXT and their like. */
struct zt_key_syntax *zt_key_read_kind(struct zt_parser *parser);
ZT_MUST_CHECK bool zt_key_read_parts(struct zt_parser *parser, struct zt_part_syntax **parts,
                                     size_t *count);
/* From REFERENCES on. */
ZT_MUST_CHECK bool zt_reference_read(struct zt_parser *parser, struct zt_key_syntax *key);

#endif
