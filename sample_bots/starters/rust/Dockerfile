FROM rust:1-slim-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --release

FROM debian:bookworm-slim
COPY --from=build /source/target/release/bot /bot
ENV HOST=0.0.0.0
USER 65534
CMD ["/bot"]
