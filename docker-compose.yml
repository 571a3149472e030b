# A MySQL with mall.mall_user, and ziptail following it: `docker compose up --build --wait`.
# The passwords are for trying it out. To change them, set the two variables before the first start.
services:
  mysql:
    image: mysql:8.4
    environment:
      MYSQL_ROOT_PASSWORD: ${MYSQL_ROOT_PASSWORD:-try-root}
      MYSQL_USER: ziptail
      MYSQL_PASSWORD: ${ZIPTAIL_PASSWORD:-try-ziptail}
    ports: ["127.0.0.1:3307:3306"]
    volumes:
      - mysql:/var/lib/mysql
      - ./tests/cases/mall_user/before.sql:/docker-entrypoint-initdb.d/1-mall.sql:ro
      - ./conf/docker/grants.sql:/docker-entrypoint-initdb.d/2-grants.sql:ro
    healthcheck:
      # By TCP, which is off while the scripts above run.
      test: [CMD, mysqladmin, ping, --host=127.0.0.1, --silent]
      interval: 5s
      start_period: 2m
    restart: unless-stopped

  ziptail:
    build: .
    depends_on:
      mysql: {condition: service_healthy}
    environment:
      ZIPTAIL_PASSWORD: ${ZIPTAIL_PASSWORD:-try-ziptail}
    ports: ["127.0.0.1:9477:9477"]
    volumes:
      - store:/var/lib/ziptail
      - ./conf/docker/ziptail.yaml:/etc/ziptail/ziptail.yaml:ro
    healthcheck:
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:9477/healthz"]
      interval: 5s
      start_period: 30s
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 1m
    restart: unless-stopped

volumes:
  mysql:
  store:
