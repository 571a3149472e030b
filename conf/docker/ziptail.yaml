# The configuration that docker-compose.yml mounts.
source:
  host: mysql
  user: ziptail
  password_env: ZIPTAIL_PASSWORD
target:
  database: warehouse
  same_as_source: true
store:
  path: /var/lib/ziptail
time_zone: Asia/Shanghai
export:
  every: 5s
metrics:
  listen: 0.0.0.0:9477 # inside the container; the port is published on loopback alone
tables:
  - source: mall.mall_user
    changes: ods_mall_user
    soft_delete: {column: is_del, value: 1}
    first_load: {start_from: create_time, deleted_at: update_time}
