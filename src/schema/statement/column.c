#include "schema/statement/column.h"

#include "schema/statement/key.h"
#include "schema/statement/literal.h"

enum implied {
    NOTHING,
    NATIONAL,
    BOOLEAN,
    SERIAL,
};

/* The first that fits is taken, so a spelling stands before those that it starts with. */
static const struct spelling {
    const char *phrase, *type;
    enum implied implied;
} spellings[] = {
    {"INT|INTEGER|INT4", "int", NOTHING},
    {"BIGINT|INT8", "bigint", NOTHING},
    {"TINYINT|INT1", "tinyint", NOTHING},
    {"SMALLINT|INT2", "smallint", NOTHING},
    {"MEDIUMINT|MIDDLEINT|INT3", "mediumint", NOTHING},
    {"BOOL|BOOLEAN", "tinyint", BOOLEAN},
    {"SERIAL", "bigint", SERIAL},
    {"DECIMAL|DEC|NUMERIC|FIXED", "decimal", NOTHING},
    {"FLOAT|FLOAT4", "float", NOTHING},
    {"DOUBLE PRECISION|DOUBLE|FLOAT8 PRECISION|FLOAT8", "double", NOTHING},
    {"VARCHAR|VARCHARACTER|CHAR VARYING|CHARACTER VARYING", "varchar", NOTHING},
    {"CHAR|CHARACTER", "char", NOTHING},
    {"NVARCHAR|NATIONAL VARCHAR|NATIONAL VARCHARACTER|NATIONAL CHAR VARYING|"
     "NATIONAL CHARACTER VARYING|NCHAR VARCHAR|NCHAR VARCHARACTER|NCHAR VARYING",
     "varchar", NATIONAL},
    {"NCHAR|NATIONAL CHAR|NATIONAL CHARACTER", "char", NATIONAL},
    {"LONG VARBINARY", "mediumblob", NOTHING},
    {"LONG VARCHAR|LONG VARCHARACTER|LONG CHAR VARYING|LONG CHARACTER VARYING|LONG", "mediumtext",
     NOTHING},
    {"SQL_TSI_YEAR", "year", NOTHING},
    {"GEOMCOLLECTION", "geometrycollection", NOTHING},
};

/* A column while it is read. */
struct declaration {
    struct zt_column_syntax *column;
    bool is_primary, is_unique;
    struct zt_key_syntax *reference;
};

static void make_serial(struct declaration *declared)
{
    declared->column->traits.is_auto_increment = true;
    declared->column->nullability = ZT_NULL_REFUSED;
    declared->is_unique = true;
}

static bool read_type_name(struct zt_parser *parser, struct declaration *declared)
{
    struct zt_column_syntax *column = declared->column;
    for (size_t i = 0; i < ZT_COUNT(spellings); i++) {
        if (!zt_parser_take(parser, spellings[i].phrase)) {
            continue;
        }
        column->type = spellings[i].type;
        if (spellings[i].implied == NATIONAL) {
            column->text.charset = "utf8mb3";
        } else if (spellings[i].implied == BOOLEAN) {
            column->arguments[column->argument_count++] = 1;
        } else if (spellings[i].implied == SERIAL) {
            column->is_unsigned = true;
            make_serial(declared);
        }
        return true;
    }
    column->type = zt_parser_take_lower_name(parser);
    return column->type != NULL;
}

static bool read_argument(struct zt_parser *parser, struct zt_column_syntax *column)
{
    if (strcmp(column->type, "enum") == 0 || strcmp(column->type, "set") == 0) {
        return zt_literal_read_string(
            parser, ZT_APPEND(parser->arena, column->labels, column->label_count));
    }
    return column->argument_count < ZT_COUNT(column->arguments) &&
           zt_parser_take_count(parser, &column->arguments[column->argument_count++]);
}

static bool read_type(struct zt_parser *parser, struct declaration *declared)
{
    if (!read_type_name(parser, declared)) {
        return false;
    }
    if (!zt_parser_take(parser, "(")) {
        return true;
    }
    do {
        if (!read_argument(parser, declared->column)) {
            return false;
        }
    } while (zt_parser_take(parser, ","));
    return zt_parser_take(parser, ")");
}

/* Each of these reads one attribute if it is of its kind, and is false otherwise. */

static bool read_type_attribute(struct zt_parser *parser, struct zt_column_syntax *column)
{
    if (zt_parser_take(parser, "UNSIGNED")) {
        column->is_unsigned = true;
    } else if (zt_parser_take(parser, "ZEROFILL")) {
        column->is_unsigned = column->is_zerofill = true;
    } else if (zt_parser_take(parser, "CHARACTER SET|CHAR SET|CHARSET")) {
        column->text.charset = zt_parser_take_lower_name(parser);
    } else if (zt_parser_take(parser, "COLLATE")) {
        column->text.collation = zt_parser_take_lower_name(parser);
    } else if (zt_parser_take(parser, "BINARY")) {
        column->text.is_binary = true;
    } else if (zt_parser_take(parser, "ASCII")) {
        column->text.charset = "latin1";
    } else if (zt_parser_take(parser, "UNICODE")) {
        column->text.charset = "ucs2";
    } else if (zt_parser_take(parser, "BYTE")) {
        column->text.charset = "binary";
    } else {
        return false;
    }
    return true;
}

static bool read_flag(struct zt_parser *parser, struct declaration *declared)
{
    struct zt_column_syntax *column = declared->column;
    if (zt_parser_take(parser, "NOT NULL ENABLE|NOT NULL")) {
        column->nullability = ZT_NULL_REFUSED;
    } else if (zt_parser_take(parser, "NULL")) {
        column->nullability = ZT_NULL_ALLOWED;
    } else if (zt_parser_take(parser, "AUTO_INCREMENT")) {
        column->traits.is_auto_increment = true;
        column->nullability = ZT_NULL_REFUSED;
    } else if (zt_parser_take(parser, "INVISIBLE")) {
        column->traits.is_invisible = true;
    } else if (zt_parser_take(parser, "VISIBLE")) {
        column->traits.is_invisible = false;
    } else if (zt_parser_take(parser, "SERIAL DEFAULT VALUE")) {
        make_serial(declared);
    } else if (zt_parser_take(parser, "PRIMARY KEY|KEY")) {
        declared->is_primary = true;
    } else if (zt_parser_take(parser, "UNIQUE KEY|UNIQUE")) {
        declared->is_unique = true;
    } else {
        return false;
    }
    return true;
}

/* These bear on nothing in a definition. */
static bool skip_attribute(struct zt_parser *parser)
{
    if (zt_parser_take(parser, "COLUMN_FORMAT|STORAGE|REF_SYSTEM_ID|ENGINE_ATTRIBUTE|"
                               "SECONDARY_ENGINE_ATTRIBUTE|COMPRESSED =")) {
        zt_parser_take(parser, "=");
        zt_tokens_next(&parser->tokens);
        return true;
    }
    return zt_parser_take(parser, "SIGNED|PRECISION|VIRTUAL|STORED|PERSISTENT|"
                                  "COMPRESSED|ENFORCED|NOT ENFORCED|NOT SECONDARY");
}

static bool read_constraint(struct zt_parser *parser, struct declaration *declared)
{
    const char *name = NULL;
    if (zt_parser_take(parser, "CONSTRAINT") && !zt_parser_at(parser, "CHECK|REFERENCES")) {
        name = zt_parser_take_name(parser);
    }
    if (zt_parser_take(parser, "CHECK")) {
        return zt_parser_skip_bracket(parser);
    }
    declared->reference = zt_arena_alloc(parser->arena, 1, sizeof *declared->reference);
    *declared->reference = (struct zt_key_syntax){.constraint = name, .is_inline = true};
    return zt_reference_read(parser, declared->reference);
}

static bool read_attribute(struct zt_parser *parser, struct declaration *declared)
{
    struct zt_column_syntax *column = declared->column;
    if (zt_parser_take(parser, "DEFAULT")) {
        /* Of two defaults, the last does not always win. */
        bool is_second = column->default_value.kind != ZT_LITERAL_NONE;
        bool ok = zt_literal_read(parser, &column->default_value);
        column->default_value.kind = is_second ? ZT_LITERAL_EXPRESSION : column->default_value.kind;
        return ok;
    }
    if (zt_parser_take(parser, "COMMENT")) {
        return zt_literal_read_string(parser, &column->comment);
    }
    if (zt_parser_take(parser, "ON UPDATE")) {
        column->traits.has_on_update = true;
        return zt_literal_read(parser, &(struct zt_literal){0});
    }
    if (zt_parser_take(parser, "GENERATED ALWAYS AS|AS")) {
        column->traits.is_generated = true;
        return zt_parser_skip_bracket(parser);
    }
    if (zt_parser_take(parser, "SRID")) {
        column->has_srid = true;
        return zt_parser_take_count(parser, &column->srid);
    }
    return read_flag(parser, declared) || read_type_attribute(parser, column) ||
           skip_attribute(parser) || read_constraint(parser, declared);
}

static void add_key(struct zt_parser *parser, const struct zt_clause *column,
                    enum zt_clause_kind kind, const char *name, struct zt_key_syntax *key)
{
    if (!key) {
        key = zt_arena_alloc(parser->arena, 1, sizeof *key);
        key->is_unique = true;
    }
    ZT_APPEND(parser->arena, key->parts, key->part_count)->column = column->new_name;
    zt_parser_add_clause(parser,
                         (struct zt_clause){kind, column->is_conditional, name, .key = key});
}

bool zt_column_read(struct zt_parser *parser, struct zt_clause clause)
{
    struct zt_clause *added = zt_parser_add_clause(parser, clause);
    if (parser->action.doubt) {
        return false;
    }
    struct declaration declared = {.column =
                                       zt_arena_alloc(parser->arena, 1, sizeof *declared.column)};
    added->column = declared.column;
    bool ok = read_type(parser, &declared);
    while (ok && !zt_parser_at_clause_end(parser) && !zt_parser_at(parser, "FIRST|AFTER")) {
        ok = read_attribute(parser, &declared);
    }
    added->is_first = zt_parser_take(parser, "FIRST");
    if (zt_parser_take(parser, "AFTER")) {
        added->after = zt_parser_take_name(parser);
    }
    declared.column->has_keys = declared.is_primary || declared.is_unique || declared.reference;
    if (declared.is_primary) {
        declared.column->nullability = ZT_NULL_REFUSED;
        add_key(parser, &clause, ZT_CLAUSE_ADD_INDEX, ZT_PRIMARY, NULL);
    }
    /* MariaDB makes one index for a column that asks for both. */
    if (declared.is_unique && (!declared.is_primary || parser->tokens.input->is_mysql)) {
        add_key(parser, &clause, ZT_CLAUSE_ADD_INDEX, NULL, NULL);
    }
    if (declared.reference) {
        add_key(parser, &clause, ZT_CLAUSE_ADD_FOREIGN_KEY, NULL, declared.reference);
    }
    return ok;
}

bool zt_element_read(struct zt_parser *parser)
{
    if (zt_key_is_next(parser)) {
        return zt_key_read(parser);
    }
    if (zt_parser_at(parser, "PERIOD FOR|PERIOD IF|SYSTEM VERSIONING")) {
        return false;
    }
    struct zt_clause clause = {ZT_CLAUSE_ADD_COLUMN,
                               .new_name = zt_parser_take_column_name(parser)};
    return clause.new_name && zt_column_read(parser, clause);
}
