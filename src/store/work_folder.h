/* A folder for temporary files, which lasts while its process does. */
#ifndef ZT_STORE_WORK_FOLDER_H
#define ZT_STORE_WORK_FOLDER_H

#include "store/files.h"

/* {0} is none. */
struct zt_work_folder {
    const char *path;
    int lock;
};

/* Makes one inside `parent`, and clears away those of dead processes. */
ZT_MUST_CHECK bool zt_work_folder_make(struct zt_work_folder *work, const char *parent,
                                       struct zt_arena *arena, struct zt_error *err);
/* Gives away its folder `name`, with the files in that. */
ZT_MUST_CHECK bool zt_work_folder_give(const struct zt_work_folder *work, const char *name,
                                       struct zt_owner owner, struct zt_error *err);
void zt_work_folder_remove(struct zt_work_folder *work);
/* Whether `name` in `parent` is one of another process. Clears it away if that is dead. */
bool zt_work_folder_is_anothers(const char *parent, const char *name);

#endif
