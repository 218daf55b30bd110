# From the root of the checkout: docker build -f deploy/Dockerfile --build-arg VERSION=v1.2.3 -t muster .
# Not scratch: the admin's kubeconfig is fetched with `kubectl exec ... cat`.
ARG BASE=alpine:3

# With `--build-context build=DIR`, DIR/muster takes the place of this stage.
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
ARG TARGETOS TARGETARCH VERSION=devel
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    PLATFORMS=$TARGETOS/$TARGETARCH deploy/dist.sh && mv dist/muster-*-$TARGETARCH /muster

FROM $BASE
RUN mkdir -p /var/lib/muster && chown 65532:65532 /var/lib/muster && chmod 700 /var/lib/muster
COPY --from=build /muster /usr/local/bin/muster
USER 65532:65532
# This fails for a binary that needs libraries which the base lacks.
RUN ["muster", "version"]
EXPOSE 6443
ENTRYPOINT ["muster"]
CMD ["serve", "--data-dir=/var/lib/muster", "--listen=0.0.0.0:6443"]
