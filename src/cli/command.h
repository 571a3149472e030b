/* A command of the program, and the arguments that it was given. Each command is one file that
 * defines a `struct zt_command`, declared here and listed in main.c. */
#ifndef ZT_CLI_COMMAND_H
#define ZT_CLI_COMMAND_H

#include "base/error.h"
#include "base/memory.h"
#include "model/settings.h"

struct zt_given_option {
    const char *name;
    const char *value; /* "" for a flag */
};

struct zt_invocation {
    const struct zt_command *command;
    struct zt_arena arena; /* freed when the command ends */
    const char *config_path;
    unsigned user_umask;         /* for exported files: the process's own keeps the store private */
    struct zt_settings settings; /* unless the command has ZT_CONFIG_NONE */
    struct zt_given_option *options;
    size_t option_count;
    const char **operands;
    size_t operand_count;
};

enum zt_config_need {
    ZT_CONFIG_WHOLE,
    ZT_CONFIG_NO_PASSWORDS, /* one that cannot be read is NULL */
    ZT_CONFIG_NONE,
};

struct zt_command {
    const char *name;
    const char *summary; /* one line, for the list of commands */
    const char *help;    /* usage, options and examples */
    /* Without dashes, and ended by NULL. "table=" takes a value; "table=*" may be repeated. */
    const char *const *options;
    size_t min_operands, max_operands;
    enum zt_config_need config;
    bool leaves_patterns; /* unexpanded; otherwise they stand for the store's tables */
    /* The error's kind gives the exit status. An empty message is not printed. */
    bool (*run)(struct zt_invocation *call, struct zt_error *err);
};

/* Reads the arguments that follow the command's name. *wants_help is set by -h or --help, and
 * then nothing else is checked. */
ZT_MUST_CHECK bool zt_invocation_parse(struct zt_invocation *call, int count, char **arguments,
                                       bool *wants_help, struct zt_error *err);

/* The option's value, or NULL if it was not given. */
const char *zt_option(const struct zt_invocation *call, const char *name);

static inline bool zt_flag(const struct zt_invocation *call, const char *name)
{
    return zt_option(call, name) != NULL;
}

extern const struct zt_command zt_as_of_command;
extern const struct zt_command zt_backup_command;
extern const struct zt_command zt_check_command;
extern const struct zt_command zt_diff_command;
extern const struct zt_command zt_erase_command;
extern const struct zt_command zt_export_command;
extern const struct zt_command zt_forget_command;
extern const struct zt_command zt_history_command;
extern const struct zt_command zt_import_command;
extern const struct zt_command zt_init_command;
extern const struct zt_command zt_prune_command;
extern const struct zt_command zt_restore_command;
extern const struct zt_command zt_rollback_command;
extern const struct zt_command zt_run_command;
extern const struct zt_command zt_status_command;
extern const struct zt_command zt_transactions_command;
extern const struct zt_command zt_verify_command;

#endif
