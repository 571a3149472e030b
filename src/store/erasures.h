/* The file `erasures` in a store's folder: a line of JSON for each, oldest first. It lies outside
 * RocksDB so that it can be handed to an earlier copy of the store. Any process may add to it. */
#ifndef ZT_STORE_ERASURES_H
#define ZT_STORE_ERASURES_H

#include "store/store.h"

#define ZT_ERASURES_FILE "erasures"

struct zt_erasure_line {
    struct zt_erasure erasure;
    const char *hashes; /* as struct zt_erased_keys has them */
};

/* {0} is an empty list. The owner frees it. */
struct zt_erasures {
    struct zt_erasure_line *lines;
    size_t count;
    struct zt_arena arena;
};
#define ZT_LOCAL_ERASURES(name) ZT_SCOPED(zt_erasures_free) struct zt_erasures name = {0}

void zt_erasures_free(struct zt_erasures *list);
/* NULL if the list lacks it. */
const struct zt_erasure_line *zt_erasures_find(const struct zt_erasures *list, const char *id);
/* Replaces the contents of `out`. */
void zt_erasure_line_write(struct zt_buf *out, const struct zt_erasure_line *line);

/* Each of these adds to the list what it lacks: from one line, from a file that the user named, and
 * from a store's own, which may be missing. */
ZT_MUST_CHECK bool zt_erasures_take_line(struct zt_erasures *list, struct zt_bytes text,
                                         struct zt_error *err);
ZT_MUST_CHECK bool zt_erasures_read_file(struct zt_erasures *list, const char *path,
                                         struct zt_error *err);
ZT_MUST_CHECK bool zt_erasures_read(struct zt_erasures *list, const char *folder,
                                    struct zt_error *err);

/* Adds to a store's file what that lacks, durably. */
ZT_MUST_CHECK bool zt_erasures_save(const char *folder, const struct zt_erasure_line *lines,
                                    size_t count, struct zt_error *err);
/* It grows with each erasure, and is 0 if there is none. */
uint64_t zt_erasures_size(const char *folder);

/* The table if the erasure concerns it, or the shard of it that it concerns; or NULL. */
const struct zt_table *zt_erasure_find_part(const struct zt_erasure *erasure,
                                            const struct zt_store_state *state,
                                            const struct zt_table *table);
/* Fails as zt_fail_for_erasure() if one of the list is yet to be applied to the table. */
ZT_MUST_CHECK bool zt_erasures_check(const struct zt_erasures *list,
                                     const struct zt_store_state *state,
                                     const struct zt_table *table, struct zt_error *err);

#endif
