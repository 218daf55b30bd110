# From the root of the checkout: docker build -f deploy/Dockerfile --build-arg VERSION=v1.2.3 -t muster .
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
ARG TARGETOS TARGETARCH VERSION=devel
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    PLATFORMS=$TARGETOS/$TARGETARCH deploy/dist.sh && mv dist/muster-* /muster

# Not scratch: the admin's kubeconfig is fetched with `kubectl exec ... cat`.
FROM alpine:3
RUN install -d -o 65532 -g 65532 -m 700 /var/lib/muster
COPY --from=build /muster /usr/local/bin/muster
USER 65532:65532
EXPOSE 6443
ENTRYPOINT ["muster"]
CMD ["serve", "--data-dir=/var/lib/muster", "--listen=0.0.0.0:6443"]
