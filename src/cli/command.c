#include "cli/command.h"

#include <ctype.h>

const char *zt_option(const struct zt_invocation *call, const char *name)
{
    for (size_t i = 0; i < call->option_count; i++) {
        if (strcmp(call->options[i].name, name) == 0) {
            return call->options[i].value;
        }
    }
    return NULL;
}

/* What follows the name in the option's declaration, or NULL if the command lacks it. */
static const char *declared_form(const struct zt_command *command, const char *name)
{
    if (strcmp(name, "config") == 0) {
        return "=";
    }
    size_t size = strlen(name);
    for (const char *const *option = command->options; option && *option; option++) {
        if (strcspn(*option, "=") == size && strncmp(*option, name, size) == 0) {
            return *option + size;
        }
    }
    return NULL;
}

/* A negative number is an operand: it may be a key. */
static bool is_option(const char *argument)
{
    return argument[0] == '-' && argument[1] && !isdigit((unsigned char)argument[1]);
}

/* Takes the option at *at, and its value. */
static bool take_option(struct zt_invocation *call, int count, char **arguments, int *at,
                        struct zt_error *err)
{
    const char *typed = arguments[*at];
    const char *argument = strcmp(typed, "-c") == 0 ? "--config" : typed;
    size_t size = strcspn(argument, "=");
    const char *name = size > 2 ? zt_arena_copy(&call->arena, argument + 2, size - 2) : "";
    const char *form = argument[1] == '-' ? declared_form(call->command, name) : NULL;
    const char *value = argument[size] ? argument + size + 1 : NULL;
    if (!form) {
        return ZT_FAIL(err, ZT_USAGE, "%s has no option %.*s", call->command->name,
                       (int)strcspn(typed, "="), typed);
    }
    if (!form[0] && value) {
        return ZT_FAIL(err, ZT_USAGE, "--%s takes no value", name);
    }
    if (form[0] && !value) {
        if (*at + 1 == count || strncmp(arguments[*at + 1], "--", 2) == 0) {
            return ZT_FAIL(err, ZT_USAGE, "--%s needs a value", name);
        }
        value = arguments[++*at];
    }
    if (strcmp(form, "=") == 0 && zt_option(call, name)) {
        return ZT_FAIL(err, ZT_USAGE, "--%s is given twice", name);
    }
    *ZT_APPEND(&call->arena, call->options, call->option_count) =
        (struct zt_given_option){name, value ? value : ""};
    return true;
}

bool zt_invocation_parse(struct zt_invocation *call, int count, char **arguments, bool *wants_help,
                         struct zt_error *err)
{
    const struct zt_command *command = call->command;
    bool options_ended = false;
    for (int at = 0; at < count; at++) {
        const char *argument = arguments[at];
        if (options_ended || !is_option(argument)) {
            *ZT_APPEND(&call->arena, call->operands, call->operand_count) = argument;
        } else if (strcmp(argument, "--") == 0) {
            options_ended = true;
        } else if (strcmp(argument, "-h") == 0 || strcmp(argument, "--help") == 0) {
            *wants_help = true;
            return true;
        } else if (!take_option(call, count, arguments, &at, err)) {
            return false;
        }
    }
    if (call->operand_count < command->min_operands) {
        return ZT_FAIL(err, ZT_USAGE, "%s needs an argument", command->name);
    }
    if (call->operand_count > command->max_operands) {
        return ZT_FAIL(err, ZT_USAGE, "%s was given too many arguments", command->name);
    }
    const char *path = zt_option(call, "config");
    call->config_path = path ? path : "/etc/ziptail/ziptail.yaml";
    return true;
}
