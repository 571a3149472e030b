/* A list of keys as a spreadsheet saves it: CSV in UTF-8 or UTF-16, with commas, semicolons or
 * tabs. A header names the key's columns, in any order and among others. */
#ifndef ZT_CLI_KEY_FILE_H
#define ZT_CLI_KEY_FILE_H

#include "base/error.h"
#include "model/settings.h"

/* There is a value for each of the key's columns, borrowed for the call. */
typedef bool zt_typed_key_visitor(void *context, const char *const *values, struct zt_error *err);

/* Any failure, the visitor's too, names the line. */
ZT_MUST_CHECK bool zt_key_file_read(const char *path, struct zt_names columns,
                                    zt_typed_key_visitor *visit, void *context,
                                    struct zt_error *err);

#endif
