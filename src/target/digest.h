/* Short names for long things. */
#ifndef ZT_TARGET_DIGEST_H
#define ZT_TARGET_DIGEST_H

#include <openssl/sha.h>

#include "base/buffer.h"
#include "base/memory.h"

#define ZT_DIGEST_LENGTH 32

/* The first half of the SHA-256, in hex. */
static inline const char *zt_digest_text(struct zt_arena *arena, const struct zt_buf *subject)
{
    uint8_t digest[SHA256_DIGEST_LENGTH];
    SHA256(subject->data, subject->size, digest);
    ZT_LOCAL_BUF(text);
    zt_buf_add_hex(&text, zt_bytes_of(digest, ZT_DIGEST_LENGTH / 2));
    return zt_arena_text(arena, zt_buf_text(&text));
}

#endif
