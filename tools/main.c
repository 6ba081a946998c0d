#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#include "tools/command.h"
#include "tools/report.h"

enum {
    EXIT_USAGE = 2
};

static const char help[] =
    "Usage: gvds COMMAND [OPTION]...\n"
    "Many databases, queried as one.\n"
    "\n"
    "Commands:\n"
    "  init                 write a configuration with an embedded SQLite source, and a DSN\n"
    "  check                try each source, and say what to fix\n"
    "  sql [TEXT]           run TEXT, or a script on standard input, or else open a shell\n"
    "  cache stats          show the figures of this user's cache\n"
    "  cache clear [TABLE]  drop the cached results that read TABLE, or all of them\n"
    "  cache keygen [FILE]  write the key with which hosts tell each other of writes\n"
    "\n"
    "Options:\n"
    "  -c, --config FILE          the configuration (default: ~/.config/gvds/gvds.conf)\n"
    "  -d, --dsn NAME             the ODBC data source to use, or for init to make\n"
    "  -s, --source NAME=URL      a source, with no file needed; may be repeated\n"
    "      --default-source NAME  where names are looked up first, and tables created\n"
    "      --read-only            refuse every write\n"
    "  -f, --format FORMAT        table (default), csv, json or xml\n"
    "  -h, --help                 show this text\n"
    "  -V, --version              show the version\n"
    "\n"
    "Examples:\n"
    "  gvds init && gvds sql\n"
    "  gvds sql -s shop=mysql://app@db1/shop -f csv 'select * from orders'\n";

static const struct option options[] = {
    {"config", required_argument, NULL, 'c'},
    {"dsn", required_argument, NULL, 'd'},
    {"source", required_argument, NULL, 's'},
    {"default-source", required_argument, NULL, 'D'},
    {"read-only", no_argument, NULL, 'R'},
    {"format", required_argument, NULL, 'f'},
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'V'},
    {0},
};

static const struct command {
    const char *name, *action; /* the second word, or NULL */
    bool (*run)(struct gvds_arguments *arguments);
    int most_operands;
} commands[] = {
    {"init", NULL, gvds_command_init, 0},
    {"check", NULL, gvds_command_check, 0},
    {"sql", NULL, gvds_command_sql, 1},
    {"cache", "stats", gvds_command_cache_stats, 0},
    {"cache", "clear", gvds_command_cache_clear, 1},
    {"cache", "keygen", gvds_command_cache_keygen, 1},
};

static bool add_source(struct gvds_arguments *arguments, const char *text)
{
    size_t size = strcspn(text, "=:");
    if (!size || text[size] != '=' ||
        !text[size + 1]) /* not quoted back, since it may hold a password */
        return gvds_report("error: --source takes NAME=URL, as in notes=sqlite:notes.db");
    struct gvds_named_url source = {gvds_arena_text(&arguments->arena, text, size),
                                    text + size + 1};
    GVDS_EACH(earlier, arguments->sources)
        if (source.name && gvds_name_equal(earlier->name, source.name))
            return gvds_report("error: two sources are named %s", source.name);
    return (source.name && GVDS_APPEND(&arguments->arena, arguments->sources, source)) ||
           gvds_report("error: out of memory");
}

static bool take_option(struct gvds_arguments *arguments, int option)
{
    switch (option) {
    case 'c':
        arguments->config = optarg;
        return true;
    case 'd':
        arguments->dsn = optarg;
        return true;
    case 'D':
        arguments->default_source = optarg;
        return true;
    case 'R':
        arguments->read_only = true;
        return true;
    case 's':
        return add_source(arguments, optarg);
    case 'f':
        arguments->format = gvds_format_find(optarg);
        return arguments->format;
    default: /* getopt has said what is wrong */
        return gvds_report("See `gvds --help`.");
    }
}

static const struct command *find_command(char **words, int count)
{
    for (const struct command *command = commands; command < commands + GVDS_COUNT(commands);
         command++) {
        if (strcmp(command->name, words[0]) != 0 ||
            (command->action && (count < 2 || strcmp(command->action, words[1]) != 0)))
            continue;
        if (count - (command->action ? 2 : 1) <= command->most_operands)
            return command;
        gvds_report("error: too many arguments for `gvds %s`%s", words[0],
                    command->run == gvds_command_sql ? ": put the whole statement in quotes" : "");
        return NULL;
    }
    if (strcmp(words[0], "cache") == 0)
        gvds_report("error: `gvds cache` takes stats, clear or keygen");
    else
        gvds_report("error: unknown command \"%s\": choose init, check, sql or cache", words[0]);
    return NULL;
}

static int run(struct gvds_arguments *arguments, int argc, char **argv)
{
    for (int option; (option = getopt_long(argc, argv, "c:d:s:f:hV", options, NULL)) != -1;) {
        if (option == 'h' || option == 'V') {
            fputs(option == 'h' ? help : "gvds " GVDS_VERSION "\n", stdout);
            return EXIT_SUCCESS;
        }
        if (!take_option(arguments, option))
            return EXIT_USAGE;
    }
    if (optind == argc) {
        fputs(help, stderr);
        return EXIT_USAGE;
    }
    const struct command *command = find_command(argv + optind, argc - optind);
    if (!command)
        return EXIT_USAGE;
    arguments->operand = argv[optind + (command->action ? 2 : 1)];
    return command->run(arguments) ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    struct gvds_arguments arguments = {.format = &gvds_table_format};
    int status = run(&arguments, argc, argv);
    gvds_arena_free(&arguments.arena);
    return status;
}
