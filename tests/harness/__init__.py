"""Throwaway database servers and a driver for the real ziptail binary.

    server     starts MySQL and MariaDB on loopback
    session    runs SQL, and commits at a chosen time
    product    configures and runs ziptail
    compare    compares tables exactly
    model      works out what must be published, from snapshots of the source
    shop       random tables, mappings and traffic for the model
    sample     a table of two rows, and its history in short
    story      a few days of changes to one table, and the history that they must give
    shards     random work on shards, and the history that a merge must give
    random_ddl random statements for the DDL reader
    evolution  holds what the DDL reader makes of them against the catalog
    logins     accounts with few rights, and changes of credentials
    watching   reads /metrics and /healthz
    warehouse  reads files with DuckDB and, through pyarrow_reader, with pyarrow
    undoing    reads `transactions` and `diff`, and runs undo scripts
    search     looks for a value in every file and table
    proxy      cuts, stalls and redirects links to a server
    bank       concurrent writers with a journal, and a reader that spots half a transaction
    phases     tells from outside what the daemon is doing
    books      keeps those writers and readers at work, and holds the result against the journal
    faults     aims faults at those phases, strikes and counts them
    stage      what the next four plays of faults share
    scenes     faults in each phase of the daemon and each state of a table
    migrating  faults while columns and keys change
    cascading  faults while foreign keys act
    sharding   faults while shards are merged
    erasing    erasures under traffic and kills
    power      cuts the power: drops what was not synced
    kept       the story of the stores in tests/kept, and the script that makes them
    manual     reads the examples in docs/
    process    child processes that cannot outlive their parent, and waiting

Nothing here imports pytest, so scripts can use it too. tests/conftest.py has the fixtures and an
example of a test.
"""
