# From the project's root: docker build -f container/Dockerfile -t restest .

FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN container/stage /staged

# The image is only what container/stage put together: no shell, no libraries.
FROM scratch AS image
COPY --from=build /staged/root/ /
COPY --from=build --chown=65532:65532 /staged/work/ /work/
USER 65532:65532
WORKDIR /work
# restest is process 1, so `docker stop` reaches it and it writes a partial report.
ENTRYPOINT ["/restest"]
CMD ["help"]
