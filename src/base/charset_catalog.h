/* The facts about each of MySQL's character sets. For charset.c alone. */
#ifndef ZT_BASE_CHARSET_CATALOG_H
#define ZT_BASE_CHARSET_CATALOG_H

#include <stddef.h>
#include <stdint.h>

enum zt_charset_form {
    ZT_FORM_UTF8,
    ZT_FORM_UTF16_BE,
    ZT_FORM_UTF16_LE,
    ZT_FORM_UTF32,
    ZT_FORM_UCS2,
    /* The rest map through a table. */
    ZT_FORM_LEGACY,  /* a byte, or a lead byte and a trail byte */
    ZT_FORM_EUC_JP,  /* also 0x8F and two trail bytes */
    ZT_FORM_GB18030, /* also four bytes */
};

/* The well-formed codes from `first` to `last` stand for the characters from `character` up, or
 * for none if that is 0. A code is its bytes, read as a big-endian number. */
struct zt_charset_run {
    uint32_t first, last, character;
};

struct zt_charset {
    const char *name;
    enum zt_charset_form form;
    uint32_t highest; /* character */
    const char *iconv_name;
    const char *leads, *trails; /* ranges of bytes, each as its lowest and its highest */
    /* Where the server's CONVERT differs from iconv. */
    const struct zt_charset_run *differences;
    size_t difference_count;
};

#define ZT_CHARSET_COUNT 42
/* The last is ASCII. */
extern const struct zt_charset zt_charsets[ZT_CHARSET_COUNT];

#endif
