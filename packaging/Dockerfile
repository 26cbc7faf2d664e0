# This file has not been run by a container engine. From the repository's root:
#
#   docker build --file packaging/Dockerfile --build-arg VERSION=v1.2.3 --tag tarn .

FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY client client
COPY cmd cmd
COPY internal internal
ARG TARGETOS TARGETARCH VERSION=devel
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath -o /out/tarn \
      -ldflags "-s -w -X github.com/tarncatalog/tarn/internal/version.release=$VERSION" ./cmd/tarn \
 && mkdir /out/data

FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /out/tarn /usr/bin/tarn
COPY --from=build --chown=65532:65532 /out/data /var/lib/tarn
COPY LICENSE /usr/share/doc/tarn/copyright
USER 65532:65532
# This address is not loopback, so sign-in is on.
ENV TARN_LISTEN=0.0.0.0:8181 TARN_DATA=/var/lib/tarn
VOLUME /var/lib/tarn
EXPOSE 8181
ENTRYPOINT ["/usr/bin/tarn"]
CMD ["serve"]
