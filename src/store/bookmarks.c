/* A hash table in a sparse file. A page is a CRC-32, then the size and the bytes of its entries; an
 * entry is an id, a weight and a value. A page that was torn, by a crash or by two writers, fails
 * its check and counts as empty. */
#include "store/bookmarks.h"

#include <fcntl.h>
#include <libdeflate.h>
#include <openssl/sha.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/wire.h"
#include "store/handle.h"

#define PAGE_BYTES 4096
#define PAGE_COUNT 4096
#define CRC_BYTES 4
#define SIZE_BYTES 2
#define ID_BYTES 16

struct zt_bookmarks {
    int file; /* or -1 */
    uint8_t page[PAGE_BYTES];
};

struct address {
    uint8_t id[SHA256_DIGEST_LENGTH];
    off_t offset;
};

struct entry {
    struct zt_bytes id;
    uint64_t weight;
    struct zt_bytes value;
};

static bool may_write(const char *path, const char *folder)
{
    struct stat status;
    struct zt_stamp stamp;
    struct zt_error ignored;
    return stat(path, &status) == 0 && status.st_uid == geteuid() &&
           zt_stamp_read(path, folder, &stamp, &ignored) && !stamp.is_backup;
}

struct zt_bookmarks *zt_bookmarks_open(const struct zt_view *view)
{
    ZT_LOCAL_ARENA(arena);
    const char *folder = zt_db_folder(view->db);
    const char *path = zt_arena_printf(&arena, "%s/" ZT_DATA_FOLDER, folder);
    int access = may_write(path, folder) ? O_RDWR | O_CREAT : O_RDONLY;
    struct zt_bookmarks *bookmarks = zt_alloc(1, sizeof *bookmarks);
    bookmarks->file = open(zt_arena_printf(&arena, "%s/" ZT_BOOKMARKS_FILE, path),
                           access | O_CLOEXEC | O_NOFOLLOW, S_IRUSR | S_IWUSR);
    return bookmarks;
}

void zt_bookmarks_close(struct zt_bookmarks *bookmarks)
{
    if (bookmarks) {
        zt_file_close(&bookmarks->file);
        free(bookmarks);
    }
}

static struct address address_of(struct zt_bytes name)
{
    struct address address;
    SHA256(name.data, name.size, address.id);
    struct zt_reader rest = zt_reader_of(zt_bytes_of(address.id + ID_BYTES, sizeof(uint32_t)));
    address.offset = (off_t)(zt_read_le(&rest, sizeof(uint32_t)) % PAGE_COUNT * PAGE_BYTES);
    return address;
}

static struct zt_reader read_page(struct zt_bookmarks *bookmarks, off_t offset)
{
    ssize_t size = pread(bookmarks->file, bookmarks->page, PAGE_BYTES, offset);
    struct zt_reader in = zt_reader_of(zt_bytes_of(bookmarks->page, (size_t)ZT_MAX(size, 0)));
    uint64_t crc = zt_read_le(&in, CRC_BYTES);
    struct zt_bytes entries = zt_read_bytes(&in, zt_read_le(&in, SIZE_BYTES));
    return zt_reader_of(
        libdeflate_crc32(0, entries.data, entries.size) == crc ? entries : (struct zt_bytes){0});
}

static bool read_entry(struct zt_reader *in, struct entry *entry)
{
    entry->id = zt_read_bytes(in, ID_BYTES);
    entry->weight = zt_read_varint(in);
    entry->value = zt_read_sized(in);
    return !in->overrun;
}

struct zt_bytes zt_bookmarks_get(struct zt_bookmarks *bookmarks, struct zt_bytes name)
{
    struct address address = address_of(name);
    struct zt_reader in = read_page(bookmarks, address.offset);
    for (struct entry entry; read_entry(&in, &entry);) {
        if (zt_bytes_equal(entry.id, zt_bytes_of(address.id, ID_BYTES))) {
            return entry.value;
        }
    }
    return (struct zt_bytes){0};
}

static int heaviest_first(const void *a, const void *b)
{
    uint64_t first = ((const struct entry *)a)->weight;
    uint64_t second = ((const struct entry *)b)->weight;
    return (first < second) - (first > second);
}

static void write_page(struct zt_bookmarks *bookmarks, off_t offset, const struct entry *entries,
                       size_t count)
{
    ZT_LOCAL_BUF(body);
    for (size_t i = 0; i < count; i++) {
        size_t start = body.size;
        zt_buf_add_bytes(&body, entries[i].id);
        zt_write_varint(&body, entries[i].weight);
        zt_write_sized(&body, entries[i].value);
        body.size = CRC_BYTES + SIZE_BYTES + body.size <= PAGE_BYTES ? body.size : start;
    }
    ZT_LOCAL_BUF(page);
    zt_write_le(&page, libdeflate_crc32(0, body.data, body.size), CRC_BYTES);
    zt_write_le(&page, body.size, SIZE_BYTES);
    zt_buf_add_bytes(&page, zt_buf_bytes(&body));
    if (pwrite(bookmarks->file, page.data, page.size, offset) < 0) {
        return; /* the next reader folds more */
    }
}

void zt_bookmarks_put(struct zt_bookmarks *bookmarks, struct zt_bytes name, uint64_t weight,
                      struct zt_bytes value)
{
    struct address address = address_of(name);
    struct entry entries[PAGE_BYTES / ID_BYTES];
    entries[0] = (struct entry){zt_bytes_of(address.id, ID_BYTES), weight, value};
    size_t count = 1;
    struct zt_reader in = read_page(bookmarks, address.offset);
    for (struct entry entry; read_entry(&in, &entry);) {
        if (!zt_bytes_equal(entry.id, entries[0].id)) {
            entries[count++] = entry;
        } else if (zt_bytes_equal(entry.value, value)) {
            return;
        }
    }
    qsort(entries, count, sizeof *entries, heaviest_first);
    write_page(bookmarks, address.offset, entries, count);
}
