/* Preloaded into ziptail, this notes each change and sync under the folder $JOURNAL_ROOT in the
 * file $JOURNAL. From that, tests/harness/power.py works out what a power cut could leave.
 *
 * The file starts with its own length, which rises once a record is whole. A change and its record
 * are made under one lock, so all threads and processes agree on the order. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define REAL(name) (__extension__(__typeof__(&(name))) dlsym(RTLD_NEXT, #name))
/* Under another name in C, since the headers may define these inline. */
#define WRAP(type, name, ...)                                                                      \
    type wrap_##name(__VA_ARGS__) __asm__(#name);                                                  \
    type wrap_##name(__VA_ARGS__)
#define LOCKED __attribute__((cleanup(unlock), unused)) int locked = lock()

enum kind {
    NEW,    /* number: whether it is a folder */
    ENTRY,  /* of a folder. Data: a name that now leads to the inode `number`, "/", one that went */
    WRITE,  /* number: the offset */
    RESIZE, /* number: the size */
    SYNC,   /* data: the path */
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static int journal = -1;

static int lock(void)
{
    pthread_mutex_lock(&mutex);
    if (journal < 0) {
        const char *path = getenv("JOURNAL");
        journal = path ? REAL(open)(path, O_RDWR | O_CLOEXEC) : -1;
    }
    while (flock(journal, LOCK_EX) != 0) {
        if (errno != EINTR) {
            abort();
        }
    }
    return errno;
}

static void unlock(const int *unused)
{
    (void)unused;
    flock(journal, LOCK_UN);
    pthread_mutex_unlock(&mutex);
}

static void put(const void *data, size_t size, off_t offset)
{
    if (REAL(pwrite)(journal, data, size, offset) != (ssize_t)size) {
        abort();
    }
}

static void note(enum kind kind, uint64_t inode, uint64_t number, const void *data, size_t size)
{
    uint64_t head[] = {kind, inode, number, size};
    int64_t end = 0;
    if (pread(journal, &end, sizeof end, 0) != sizeof end) {
        abort();
    }
    put(head, sizeof head, end);
    put(data, size, end + (off_t)sizeof head);
    end += (int64_t)(sizeof head + size);
    put(&end, sizeof end, 0);
}

static bool is_inside(const char *path)
{
    const char *root = getenv("JOURNAL_ROOT");
    size_t size = root ? strlen(root) : 0;
    return root && strncmp(path, root, size) == 0 && (path[size] == '/' || !path[size]);
}

struct file {
    uint64_t inode; /* 0 if it is not watched */
    char path[PATH_MAX];
};

static struct file file_of(int fd)
{
    struct file file = {0};
    struct stat status;
    char handle[40];
    snprintf(handle, sizeof handle, "/proc/self/fd/%d", fd);
    if (fstat(fd, &status) == 0 && (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)) &&
        readlink(handle, file.path, sizeof file.path - 1) > 0 && is_inside(file.path)) {
        file.inode = status.st_ino;
    }
    return file;
}

static uint64_t inode_of(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 ? status.st_ino : 0;
}

/* 0 if it is not watched. */
static uint64_t folder_of(const char *path)
{
    char copy[PATH_MAX];
    char real[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    return realpath(dirname(copy), real) && is_inside(real) ? inode_of(real) : 0;
}

static const char *name_of(const char *path)
{
    const char *slash = path ? strrchr(path, '/') : "/";
    return slash ? slash + 1 : path;
}

/* Either may be NULL. Passes on the result of the call that made the change. */
static int note_entry(int result, const char *added, const char *removed)
{
    uint64_t folder = result == 0 ? folder_of(added ? added : removed) : 0;
    if (folder) {
        char names[2 * NAME_MAX + 2];
        snprintf(names, sizeof names, "%s/%s", name_of(added), name_of(removed));
        note(ENTRY, folder, added ? inode_of(added) : 0, names, strlen(names));
    }
    return result;
}

static void note_folder(const char *path)
{
    if (path && folder_of(path)) {
        note(NEW, inode_of(path), true, "", 0);
        note_entry(0, path, NULL);
    }
}

/* $JOURNAL_KILL_AT=N ends the process instead of its Nth sync. */
static void note_sync(int fd)
{
    static long count;
    struct file file = file_of(fd);
    if (file.inode) {
        LOCKED;
        const char *last = getenv("JOURNAL_KILL_AT");
        if (last && ++count == strtol(last, NULL, 10)) {
            raise(SIGKILL);
        }
        note(SYNC, file.inode, 0, file.path, strlen(file.path));
    }
}

WRAP(int, open, const char *path, int flags, ...)
{
    bool is_nameless = (flags & O_TMPFILE) == O_TMPFILE;
    mode_t mode = 0;
    if (is_nameless || flags & O_CREAT) {
        va_list rest;
        va_start(rest, flags);
        mode = va_arg(rest, mode_t);
        va_end(rest);
    } else if (!(flags & O_TRUNC)) {
        return REAL(open)(path, flags);
    }
    LOCKED;
    bool is_new = is_nameless || !inode_of(path);
    int fd = REAL(open)(path, flags, mode);
    uint64_t inode = fd < 0 ? 0 : file_of(fd).inode;
    if (inode && (is_new || flags & O_TRUNC)) {
        note(is_new ? NEW : RESIZE, inode, 0, "", 0);
    }
    if (inode && is_new && !is_nameless) {
        note_entry(0, path, NULL);
    }
    return fd;
}

WRAP(ssize_t, write, int fd, const void *data, size_t size)
{
    uint64_t inode = file_of(fd).inode;
    if (!inode) {
        return REAL(write)(fd, data, size);
    }
    LOCKED;
    ssize_t done = REAL(write)(fd, data, size);
    if (done > 0) {
        note(WRITE, inode, (uint64_t)(lseek(fd, 0, SEEK_CUR) - done), data, (size_t)done);
    }
    return done;
}

WRAP(ssize_t, pwrite, int fd, const void *data, size_t size, off_t offset)
{
    uint64_t inode = file_of(fd).inode;
    LOCKED;
    ssize_t done = REAL(pwrite)(fd, data, size, offset);
    if (inode && done > 0) {
        note(WRITE, inode, (uint64_t)offset, data, (size_t)done);
    }
    return done;
}

WRAP(int, ftruncate, int fd, off_t size)
{
    uint64_t inode = file_of(fd).inode;
    LOCKED;
    int result = REAL(ftruncate)(fd, size);
    if (inode && result == 0) {
        note(RESIZE, inode, (uint64_t)size, "", 0);
    }
    return result;
}

WRAP(int, fsync, int fd)
{
    note_sync(fd);
    return REAL(fsync)(fd);
}

WRAP(int, fdatasync, int fd)
{
    note_sync(fd);
    return REAL(fdatasync)(fd);
}

WRAP(int, mkdir, const char *path, mode_t mode)
{
    LOCKED;
    int result = REAL(mkdir)(path, mode);
    note_folder(result == 0 ? path : NULL);
    return result;
}

WRAP(char *, mkdtemp, char *pattern)
{
    LOCKED;
    char *path = REAL(mkdtemp)(pattern);
    note_folder(path);
    return path;
}

WRAP(int, rename, const char *from, const char *to)
{
    LOCKED;
    bool is_one_folder = folder_of(from) == folder_of(to);
    int result = REAL(rename)(from, to);
    return is_one_folder ? note_entry(result, to, from)
                         : note_entry(note_entry(result, to, NULL), NULL, from);
}

WRAP(int, link, const char *from, const char *to)
{
    LOCKED;
    return note_entry(REAL(link)(from, to), to, NULL);
}

WRAP(int, linkat, int from_folder, const char *from, int to_folder, const char *to, int flags)
{
    LOCKED;
    return note_entry(REAL(linkat)(from_folder, from, to_folder, to, flags), to, NULL);
}

WRAP(int, unlink, const char *path)
{
    LOCKED;
    return note_entry(REAL(unlink)(path), NULL, path);
}

WRAP(int, rmdir, const char *path)
{
    LOCKED;
    return note_entry(REAL(rmdir)(path), NULL, path);
}

WRAP(int, remove, const char *path)
{
    LOCKED;
    return note_entry(REAL(remove)(path), NULL, path);
}
