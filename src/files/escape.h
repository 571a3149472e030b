/* One field as each format spells it. Every function appends to `out`. */
#ifndef ZT_FILES_ESCAPE_H
#define ZT_FILES_ESCAPE_H

#include "files/field.h"

void zt_escape_csv(struct zt_buf *out, const struct zt_printed_cell *field);
/* CSV, with an apostrophe before whatever a spreadsheet would evaluate, convert or round. */
void zt_escape_spreadsheet(struct zt_buf *out, const struct zt_printed_cell *field);
void zt_escape_tsv(struct zt_buf *out, const struct zt_printed_cell *field);
void zt_escape_json(struct zt_buf *out, const struct zt_printed_cell *field);
/* One line, without control characters. */
void zt_escape_for_people(struct zt_buf *out, const struct zt_printed_cell *field);

/* The same with quotes around text, so that '' and 'NULL' show as such. */
void zt_escape_as_value(struct zt_buf *out, const struct zt_printed_cell *field);

#endif
