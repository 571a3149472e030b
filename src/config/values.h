/* One key's value, by its type. `section` may be NULL. A key that is left out gives NULL, false
 * or the default; so does a bad value, after it was reported. */
#ifndef ZT_CONFIG_VALUES_H
#define ZT_CONFIG_VALUES_H

#include "config/reader.h"

/* A section with nothing in it is an empty one here. */
const struct zt_node *zt_config_section(struct zt_config_reader *reader,
                                        const struct zt_node *section, const char *key);

/* Any text, also none. Its messages never quote the value. */
struct zt_node *zt_config_secret(struct zt_config_reader *reader, const struct zt_node *section,
                                 const char *key);
/* Text that is not empty, without spaces around it. */
struct zt_node *zt_config_text(struct zt_config_reader *reader, const struct zt_node *section,
                               const char *key);

/* From 1 to `highest`; the default is 0. */
uint64_t zt_config_number(struct zt_config_reader *reader, const struct zt_node *section,
                          const char *key, uint64_t highest);
/* The word's index in `words`, like "daily, single". The default is the first. */
unsigned zt_config_choice(struct zt_config_reader *reader, const struct zt_node *section,
                          const char *key, const char *words);
bool zt_config_flag(struct zt_config_reader *reader, const struct zt_node *section,
                    const char *key);
/* Absolute. */
const char *zt_config_path(struct zt_config_reader *reader, const struct zt_node *section,
                           const char *key);

/* The index of `text` in `words`, in any letter case and with - for _; or -1. */
int zt_config_find_word(const char *words, const char *text);

#endif
