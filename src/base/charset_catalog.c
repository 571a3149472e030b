#include "base/charset_catalog.h"

#include "base/macros.h"

static const struct zt_charset_run armscii8[] = {{0xA1, 0xA1, 0x2741},
                                                 {0xA2, 0xA2, 0x00A7},
                                                 {0xAD, 0xAD, 0x055F},
                                                 {0xFE, 0xFE, 0x2019},
                                                 {0xFF, 0xFF, 0x0027}};
static const struct zt_charset_run big5[] = {
    {0x80, 0x80, 0},          {0xA145, 0xA145, 0x2022}, {0xA14E, 0xA14E, 0xFF64},
    {0xA15A, 0xA15A, 0},      {0xA1C2, 0xA1C2, 0x203E}, {0xA1C3, 0xA1C3, 0},
    {0xA1C5, 0xA1C5, 0},      {0xA1E3, 0xA1E3, 0x223C}, {0xA1F2, 0xA1F2, 0x2641},
    {0xA1F3, 0xA1F3, 0x2609}, {0xA1FE, 0xA240, 0},      {0xA241, 0xA241, 0xFF0F},
    {0xA242, 0xA242, 0xFF3C}, {0xA244, 0xA244, 0x00A5}, {0xA246, 0xA247, 0x00A2},
    {0xA2CC, 0xA2CC, 0},      {0xA2CE, 0xA2CE, 0},      {0xA3E1, 0xA3E1, 0},
    {0xC6A1, 0xC6A1, 0x30FE}, {0xC6A2, 0xC6A3, 0x309D}, {0xC6A4, 0xC6A4, 0x3005},
    {0xC6A5, 0xC6F7, 0x3041}, {0xC6F8, 0xC7B0, 0x30A1}, {0xC7B1, 0xC7B2, 0x0414},
    {0xC7B3, 0xC7B3, 0x0401}, {0xC7B4, 0xC7BA, 0x0416}, {0xC7BB, 0xC7CD, 0x0423},
    {0xC7CE, 0xC7CE, 0x0451}, {0xC7CF, 0xC7E8, 0x0436}, {0xC7E9, 0xC7F2, 0x2460},
    {0xC7F3, 0xC7FC, 0x2474}, {0xC7FD, 0xC8FE, 0},      {0xF9DD, 0xF9FE, 0}};
static const struct zt_charset_run cp1256[] = {{0x8A, 0x8A, 0}, {0x8F, 0x8F, 0}, {0x98, 0x98, 0},
                                               {0x9A, 0x9A, 0}, {0x9F, 0x9F, 0}, {0xAA, 0xAA, 0},
                                               {0xC0, 0xC0, 0}, {0xFF, 0xFF, 0}};
static const struct zt_charset_run cp866[] = {{0xFC, 0xFC, 0x207F}, {0xFD, 0xFD, 0x00B2}};
static const struct zt_charset_run dec8[] = {{0xA0, 0xA0, 0x00A0}};
static const struct zt_charset_run eucjpms[] = {{0x80, 0x9F, 0}};
static const struct zt_charset_run gb18030[] = {
    {0xA6D9, 0xA6DF, 0xE78D},         {0xA6EC, 0xA6ED, 0xE794},        {0xA6F3, 0xA6F3, 0xE796},
    {0xFE51, 0xFE53, 0xE816},         {0xFE59, 0xFE59, 0xE81E},        {0xFE61, 0xFE61, 0xE826},
    {0xFE66, 0xFE67, 0xE82B},         {0xFE6C, 0xFE6D, 0xE831},        {0xFE76, 0xFE76, 0xE83B},
    {0xFE7E, 0xFE7E, 0xE843},         {0xFE90, 0xFE91, 0xE854},        {0xFEA0, 0xFEA0, 0xE864},
    {0x82359037, 0x82359134, 0x9FB4}, {0x84318236, 0x84318335, 0xFE10}};
static const struct zt_charset_run gbk[] = {{0x80, 0x80, 0}};
static const struct zt_charset_run geostd8[] = {
    {0x80, 0x80, 0x20AC}, {0x81, 0x81, 0},      {0x83, 0x83, 0}, {0x88, 0x88, 0},
    {0x8A, 0x8A, 0},      {0x8C, 0x90, 0},      {0x98, 0x9A, 0}, {0x9C, 0x9F, 0},
    {0xE6, 0xFC, 0},      {0xFD, 0xFD, 0x2116}, {0xFE, 0xFF, 0}};
static const struct zt_charset_run greek[] = {
    {0xA1, 0xA1, 0x02BD}, {0xA2, 0xA2, 0x02BC}, {0xA4, 0xA5, 0}, {0xAA, 0xAA, 0}};
static const struct zt_charset_run hebrew[] = {{0xAF, 0xAF, 0x203E}};
static const struct zt_charset_run keybcs2[] = {
    {0x80, 0x80, 0x010C}, {0x83, 0x83, 0x010F}, {0x85, 0x85, 0x010E}, {0x86, 0x86, 0x0164},
    {0x87, 0x87, 0x010D}, {0x88, 0x88, 0x011B}, {0x89, 0x89, 0x011A}, {0x8A, 0x8A, 0x0139},
    {0x8B, 0x8B, 0x00CD}, {0x8C, 0x8C, 0x013E}, {0x8D, 0x8D, 0x013A}, {0x8F, 0x8F, 0x00C1},
    {0x91, 0x91, 0x017E}, {0x92, 0x92, 0x017D}, {0x95, 0x95, 0x00D3}, {0x96, 0x96, 0x016F},
    {0x97, 0x97, 0x00DA}, {0x98, 0x98, 0x00FD}, {0x9B, 0x9B, 0x0160}, {0x9C, 0x9C, 0x013D},
    {0x9D, 0x9D, 0x00DD}, {0x9E, 0x9E, 0x0158}, {0x9F, 0x9F, 0x0165}, {0xA4, 0xA4, 0x0148},
    {0xA5, 0xA5, 0x0147}, {0xA6, 0xA6, 0x016E}, {0xA7, 0xA7, 0x00D4}, {0xA8, 0xA8, 0x0161},
    {0xA9, 0xA9, 0x0159}, {0xAA, 0xAA, 0x0155}, {0xAB, 0xAB, 0x0154}};
static const struct zt_charset_run koi8u[] = {{0x95, 0x95, 0x2022}};
static const struct zt_charset_run latin1[] = {
    {0x81, 0x81, 0x0081}, {0x8D, 0x8D, 0x008D}, {0x8F, 0x90, 0x008F}, {0x9D, 0x9D, 0x009D}};
static const struct zt_charset_run macroman[] = {{0xC6, 0xC6, 0x2206}, {0xF0, 0xF0, 0xF8FF}};
static const struct zt_charset_run sjis[] = {
    {0x5C, 0x5C, 0x005C}, {0x7E, 0x7E, 0x007E}, {0x815F, 0x815F, 0x005C}};
static const struct zt_charset_run swe7[] = {{0x24, 0x24, 0x0024}, {0x7F, 0x7F, 0}};
static const struct zt_charset_run tis620[] = {{0x80, 0x9F, 0x0080}};
static const struct zt_charset_run ujis[] = {{0x80, 0x9F, 0},
                                             {0xA1C0, 0xA1C0, 0x005C},
                                             {0xF5A1, 0xFEFE, 0xE000},
                                             {0x8FA2B7, 0x8FA2B7, 0x007E},
                                             {0x8FF5A1, 0x8FFEFE, 0xE3AC}};

#define BMP 0xFFFF
#define ALL 0x10FFFF
#define BUT(runs) runs, ZT_COUNT(runs)
#define SAME NULL, 0
#define UNICODE(form, highest) form, highest, NULL, "", "", SAME
#define ONE_BYTE(iconv_name) ZT_FORM_LEGACY, BMP, iconv_name, "", ""
#define TWO_BYTES(iconv_name) ZT_FORM_LEGACY, BMP, iconv_name
#define EUC_JP(iconv_name) ZT_FORM_EUC_JP, BMP, iconv_name, "\x8E\x8E\xA1\xFE", "\xA1\xFE"
#define SHIFT_JIS_BYTES "\x81\x9F\xE0\xFC", "\x40\x7E\x80\xFC"
#define GBK_BYTES "\x81\xFE", "\x40\x7E\x80\xFE"

/* Searched in order, so the common ones come first. */
const struct zt_charset zt_charsets[] = {
    {"utf8mb4", UNICODE(ZT_FORM_UTF8, ALL)},
    {"utf8mb3", UNICODE(ZT_FORM_UTF8, BMP)},
    {"latin1", ONE_BYTE("CP1252"), BUT(latin1)},
    {"gbk", TWO_BYTES("GBK"), GBK_BYTES, BUT(gbk)},
    {"utf8", UNICODE(ZT_FORM_UTF8, BMP)},
    {"binary", UNICODE(ZT_FORM_UTF8, ALL)},
    {"gb18030", ZT_FORM_GB18030, ALL, "GB18030", GBK_BYTES, BUT(gb18030)},
    {"gb2312", TWO_BYTES("EUC-CN"), "\xA1\xF7", "\xA1\xFE", SAME},
    {"big5", TWO_BYTES("BIG5"), "\xA1\xF9", "\x40\x7E\xA1\xFE", BUT(big5)},
    {"cp932", TWO_BYTES("CP932"), SHIFT_JIS_BYTES, SAME},
    {"sjis", TWO_BYTES("SJIS"), SHIFT_JIS_BYTES, BUT(sjis)},
    {"eucjpms", EUC_JP("EUC-JP-MS"), BUT(eucjpms)},
    {"ujis", EUC_JP("EUC-JP"), BUT(ujis)},
    {"euckr", TWO_BYTES("UHC"), "\x81\xFE", "\x41\x5A\x61\x7A\x81\xFE", SAME},
    {"ucs2", UNICODE(ZT_FORM_UCS2, BMP)},
    {"utf16", UNICODE(ZT_FORM_UTF16_BE, ALL)},
    {"utf16le", UNICODE(ZT_FORM_UTF16_LE, ALL)},
    {"utf32", UNICODE(ZT_FORM_UTF32, ALL)},
    {"armscii8", ONE_BYTE("ARMSCII-8"), BUT(armscii8)},
    {"cp1250", ONE_BYTE("CP1250"), SAME},
    {"cp1251", ONE_BYTE("CP1251"), SAME},
    {"cp1256", ONE_BYTE("CP1256"), BUT(cp1256)},
    {"cp1257", ONE_BYTE("CP1257"), SAME},
    {"cp850", ONE_BYTE("CP850"), SAME},
    {"cp852", ONE_BYTE("CP852"), SAME},
    {"cp866", ONE_BYTE("CP866"), BUT(cp866)},
    {"dec8", ONE_BYTE("DEC-MCS"), BUT(dec8)},
    {"geostd8", ONE_BYTE("GEORGIAN-PS"), BUT(geostd8)},
    {"greek", ONE_BYTE("ISO-8859-7"), BUT(greek)},
    {"hebrew", ONE_BYTE("ISO-8859-8"), BUT(hebrew)},
    {"hp8", ONE_BYTE("HP-ROMAN8"), SAME},
    {"keybcs2", ONE_BYTE("CP437"), BUT(keybcs2)},
    {"koi8r", ONE_BYTE("KOI8-R"), SAME},
    {"koi8u", ONE_BYTE("KOI8-U"), BUT(koi8u)},
    {"latin2", ONE_BYTE("ISO-8859-2"), SAME},
    {"latin5", ONE_BYTE("ISO-8859-9"), SAME},
    {"latin7", ONE_BYTE("ISO-8859-13"), SAME},
    {"macce", ONE_BYTE("MAC-CENTRALEUROPE"), SAME},
    {"macroman", ONE_BYTE("MACINTOSH"), BUT(macroman)},
    {"swe7", ONE_BYTE("SEN_850200_C"), BUT(swe7)},
    {"tis620", ONE_BYTE("TIS-620"), BUT(tis620)},
    {"ascii", ONE_BYTE("ASCII"), SAME},
};
