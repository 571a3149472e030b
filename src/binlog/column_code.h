/* The servers' codes for column types, as table maps and binary JSON have them. */
#ifndef ZT_BINLOG_COLUMN_CODE_H
#define ZT_BINLOG_COLUMN_CODE_H

enum zt_column_code {
    ZT_CODE_INT1 = 1,
    ZT_CODE_INT2 = 2,
    ZT_CODE_INT4 = 3,
    ZT_CODE_FLOAT = 4,
    ZT_CODE_DOUBLE = 5,
    ZT_CODE_OLD_TIMESTAMP = 7,
    ZT_CODE_INT8 = 8,
    ZT_CODE_INT3 = 9,
    ZT_CODE_DATE = 10,
    ZT_CODE_OLD_TIME = 11,
    ZT_CODE_OLD_DATETIME = 12,
    ZT_CODE_YEAR = 13,
    ZT_CODE_VARCHAR = 15,
    ZT_CODE_BIT = 16,
    ZT_CODE_TIMESTAMP = 17,
    ZT_CODE_DATETIME = 18,
    ZT_CODE_TIME = 19,
    ZT_CODE_COMPRESSED_BLOB = 140,
    ZT_CODE_COMPRESSED_VARCHAR = 141,
    ZT_CODE_VECTOR = 242,
    ZT_CODE_JSON = 245,
    ZT_CODE_DECIMAL = 246,
    ZT_CODE_ENUM = 247,
    ZT_CODE_SET = 248,
    ZT_CODE_BLOB = 252,
    ZT_CODE_VAR_STRING = 253,
    ZT_CODE_CHAR = 254,
    ZT_CODE_GEOMETRY = 255,
};

#endif
