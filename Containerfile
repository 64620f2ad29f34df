# docker buildx build --file Containerfile --platform linux/amd64,linux/arm64 --tag YOUR-REPOSITORY:0.1.0 --push .
FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked --package ebbtide && deploy/rootfs.sh target/release/ebbtide /image

FROM scratch
COPY --from=build /image /
USER 65532:65532
WORKDIR /
ENV PATH=/bin
EXPOSE 8085
ENTRYPOINT ["/bin/ebbtide"]
