/* A file that has no name until it is whole, so that no way of ending leaves part of one. Where
 * the file system cannot do that (NFS, FUSE), it has a hidden name meanwhile. */
#ifndef ZT_FILES_DRAFT_H
#define ZT_FILES_DRAFT_H

#include "base/buffer.h"
#include "base/error.h"

struct zt_draft {
    int fd; /* for reading and writing */
    struct zt_buf hidden_path;
    bool has_hidden_path;
};

/* Each fails with errno set. Close the draft, also after a failure. */
ZT_MUST_CHECK bool zt_draft_open(struct zt_draft *draft, const char *folder);
/* Syncs it and puts it in the place of `path`, on the same file system. */
ZT_MUST_CHECK bool zt_draft_publish(struct zt_draft *draft, const char *path);
void zt_draft_close(struct zt_draft *draft);

/* Makes the names in a folder outlast a power cut. */
ZT_MUST_CHECK bool zt_sync_folder(const char *folder);
ZT_MUST_CHECK bool zt_write_all(int fd, struct zt_bytes bytes);

/* Fills `err` from errno, as "cannot VERB PATH: reason", and returns false. */
bool zt_fail_on_file(struct zt_error *err, const char *verb, const char *path);

#endif
