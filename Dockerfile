# Builds the Debian package, and installs it in a small image. docker-compose.yml shows its use.
FROM debian:bookworm-slim AS build
WORKDIR /build/ziptail
COPY debian debian
RUN apt-get update && apt-get build-dep -y --no-install-recommends ./
COPY . .
RUN dpkg-buildpackage --build=binary --no-sign

FROM debian:bookworm-slim
COPY --from=build /build/ziptail_*.deb /tmp/
RUN apt-get update \
    && apt-get install -y --no-install-recommends \
        curl systemd-standalone-sysusers /tmp/ziptail_*.deb \
    && rm -rf /tmp/ziptail_*.deb /var/lib/apt/lists/*
USER ziptail
VOLUME /var/lib/ziptail
ENTRYPOINT ["ziptail"]
CMD ["run"]
