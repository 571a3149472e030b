/* The state of one reading of the file, and its messages. One mistake gets one message: a check
 * that depends on another setting stays silent while that setting is in doubt. */
#ifndef ZT_CONFIG_READER_H
#define ZT_CONFIG_READER_H

#include "base/error.h"
#include "base/index.h"
#include "base/memory.h"
#include "model/settings.h"

struct zt_config_reader {
    struct zt_arena *arena;
    struct zt_findings *findings;
    const char *path;   /* as the user gave it */
    const char *folder; /* absolute */
    bool needs_passwords;
    bool leaves_zone; /* of the process as it is, and so does not check the name */
    /* Rises at each meeting with a mistake, also one that was reported before. */
    unsigned flaws;
    struct zt_index misplaced; /* valid keys that stand in the wrong section */
};

enum zt_node_kind {
    ZT_NODE_NULL,
    ZT_NODE_TEXT,
    ZT_NODE_LIST,
    ZT_NODE_SECTION,
};

struct zt_node_entry {
    struct zt_node *key; /* NULL in a list */
    struct zt_node *value;
    const struct zt_node *written_in; /* another section, if `<<` merged it in */
};

/* An alias is the anchored node itself, so one node can have several parents. */
struct zt_node {
    enum zt_node_kind kind;
    size_t line;
    const char *text;              /* "" for a list or section */
    bool is_plain;                 /* written without quotes */
    bool runs_on;                  /* plain, and over several lines */
    struct zt_node_entry *entries; /* a section's own come before the merged ones */
    size_t count;
    size_t weight, height; /* with aliases expanded */
    bool is_reported;
    bool has_stray; /* a section with a key that was refused */
};

/* Reports a problem at the node's line, unless the node has had one. */
void zt_config_problem(struct zt_config_reader *reader, struct zt_node *node, const char *format,
                       ...) ZT_PRINTF(3, 4);
/* For a fault of a section as a whole, of which it can have several. */
void zt_config_problem_at(struct zt_config_reader *reader, size_t line, const char *format, ...)
    ZT_PRINTF(3, 4);

/* The key's entry, or NULL. `section` may be NULL. */
const struct zt_node_entry *zt_config_entry(const struct zt_node *section, const char *key);

/* Whether the key is left out, and no refused key may have been meant for it. */
bool zt_config_lacks(struct zt_config_reader *reader, const struct zt_node *section,
                     const char *key);

/* Reports the key if it is left out. `fix` ends the message. */
void zt_config_require(struct zt_config_reader *reader, const struct zt_node *section,
                       const char *key, const char *fix);

#endif
