# ziptail's configuration. `ziptail check` tests it, and docs/configuration.md has every key.
# Relative paths start at this file's folder.

# The server to follow. The account needs SELECT, REPLICATION SLAVE and REPLICATION CLIENT.
source:
  host: 127.0.0.1 # or socket: /run/mysqld/mysqld.sock
  port: 3306
  user: ziptail
  # The service's credential; for a command run by hand, the file `password` beside this one.
  password_file: ${CREDENTIALS_DIRECTORY}/password
  # tls: {mode: verify_identity, ca: ca.pem}
  # scan_rows_per_second: 50000 # slows loads, rescans and verify on a busy server
  # ignore_statements_on: [mysql.*, percona.*] # writes logged as text there cause no rescan

# Where the zipper tables go. Leave it out to export files only.
target:
  database: warehouse # created if missing
  same_as_source: true # or its own host, port, user and password_file
  # view_security: invoker # the views run with their readers' rights, not ziptail's

# Every version of every row. It may be the only copy of that history: back it up.
store:
  path: /var/lib/ziptail

# Decides where a day ends. An IANA name, or an offset like "+08:00".
time_zone: Asia/Shanghai

export:
  every: 1m # in s, m or h; `never` leaves it to `ziptail export`

# metrics:
#   listen: 127.0.0.1:9477

# mask_key_file: mask.key # needed by `mask`

tables:
  - source: mall.mall_user # the only key that a table needs
    # renamed_from: mall.user # its name before a RENAME TABLE, so that its history goes on
    target: dim_mall_user_zip
    layout: daily # open rows, a table for each day's expired rows, and a view; or single
    interval: half_open # a row replaced on day D ends on D; under closed, on the day before
    changes: ods_mall_user # also publish each day's changes, as ods_mall_user_YYYYMMDD
    # ignore: [update_time] # published, but a change in these alone opens no version
    # exclude: [password_hash] # neither stored nor published
    # include: [name, mobile] # instead of exclude: the only ones to store, besides the key
    # mask: [mobile] # published as a keyed hash
    # retain: 730d # remove rows that ended longer ago, once `ziptail prune --yes` confirms it
    soft_delete:
      column: is_del
      value: 1
    first_load:
      start_from: create_time # a row that is already there starts at this time
      deleted_at: update_time # and one that is already soft-deleted ends at this one
  # - source: crm.* # every table there, now or later
  #   except: [crm.tmp_*]
  #   target: dim_crm_{table}_zip
