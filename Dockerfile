FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -o /out/profiled ./cmd/profiled && mkdir /out/data

# It has certificates for S3 and PostgreSQL, and no shell. The program carries its own time zones and console.
FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /out/profiled /usr/local/bin/profiled
COPY --from=build --chown=65532:65532 /out/data /data
ENV PROFILED_DATA=/data PROFILED_LISTEN=:8080 PROFILED_LOG_FORMAT=json PROFILED_SHUTDOWN_GRACE=8s
VOLUME /data
EXPOSE 8080
ENTRYPOINT ["/usr/local/bin/profiled"]
CMD ["serve"]
