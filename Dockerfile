FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/src/target \
    cargo build --release --locked && cp target/release/ledgertap /usr/local/bin/

FROM debian:bookworm-slim
# curl is for health checks of the address given to --listen. A volume that is mounted on one of
# the two folders takes its owner from it.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl libssl3 \
    && rm -rf /var/lib/apt/lists/* \
    && groupadd --gid 10001 ledgertap \
    && useradd --uid 10001 --gid 10001 --home-dir /var/lib/ledgertap --no-create-home ledgertap \
    && install -d -o ledgertap -g ledgertap /var/lib/ledgertap /srv/archive \
    && ln -s ledgertap /usr/local/bin/stellar-etl
COPY --from=build /usr/local/bin/ledgertap /usr/local/bin/
# Numeric, so that Kubernetes can tell that it is not root.
USER 10001:10001
# Unlike LEDGERTAP_STATE_DIR, it leaves a bounded export as stateless as it is outside the image.
ENV LEDGERTAP_DEFAULT_STATE_DIR=/var/lib/ledgertap/state
WORKDIR /var/lib/ledgertap
VOLUME /var/lib/ledgertap
EXPOSE 9464
ENTRYPOINT ["ledgertap"]
CMD ["--help"]
