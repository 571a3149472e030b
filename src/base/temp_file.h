/* A file that has no name until it is whole, so that no way of ending leaves part of one. Where
 * the file system cannot do that (NFS, FUSE), it has a hidden name meanwhile. */
#ifndef ZT_BASE_TEMP_FILE_H
#define ZT_BASE_TEMP_FILE_H

#include "base/file.h"

struct zt_temp_file {
    int fd; /* for reading and writing */
    struct zt_buf hidden_path;
    bool has_hidden_path;
};

/* Each fails with errno set. Close it, also after a failure. */
ZT_MUST_CHECK bool zt_temp_file_open(struct zt_temp_file *file, const char *folder);
/* Syncs it and puts it in the place of `path`, on the same file system. */
ZT_MUST_CHECK bool zt_temp_file_publish(struct zt_temp_file *file, const char *path);
void zt_temp_file_close(struct zt_temp_file *file);

#endif
