FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags=-s -o /out/seatgrid ./cmd/seatgrid && mkdir /out/data

FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /out/seatgrid /usr/local/bin/seatgrid
# A new volume at /data takes this owner. Only `seatgrid sample` writes there.
COPY --from=build --chown=65532:65532 /out/data /data
USER 65532:65532
ENTRYPOINT ["/usr/local/bin/seatgrid"]
CMD ["--help"]
