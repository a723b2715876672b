FROM golang:1.26 AS build
# So that a newer patch release in go.mod is fetched.
ENV GOTOOLCHAIN=auto
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=devel
RUN make dist-binary VERSION=$VERSION

# Alpine has the CA certificates, and the tar that kubectl cp needs to fetch a backup.
FROM alpine:3.22
RUN install -d -o 65532 -g 65532 /data
COPY --from=build /src/dist/berth /usr/local/bin/berth
USER 65532:65532
# Berth writes only to the volume, so run it with --read-only. Credential plugins keep their caches under HOME.
ENV BERTH_LISTEN=:8080 BERTH_DATA_DIR=/data SQLITE_TMPDIR=/data HOME=/tmp
VOLUME /data
EXPOSE 8080
ENTRYPOINT ["berth"]
CMD ["serve"]
