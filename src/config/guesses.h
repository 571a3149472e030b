/* What a column is likely to be for, by its name and type. */
#ifndef ZT_CONFIG_GUESSES_H
#define ZT_CONFIG_GUESSES_H

#include "model/schema.h"

/* Each is the first such column's name, or NULL. */
struct zt_guesses {
    const char *soft_delete;
    const char *created, *updated, *deleted; /* times */
};

struct zt_guesses zt_guess_columns(const struct zt_schema *schema);
bool zt_is_likely_secret(const struct zt_column *column);

#endif
