# Untried: no container engine has built this image.
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -o /gattkeeper ./cmd/gattkeeper && mkdir /data

FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /gattkeeper /usr/local/bin/gattkeeper
COPY --from=build --chown=nonroot:nonroot /data /data
ENV GATTKEEPER_DATA_DIR=/data GATTKEEPER_RADIO=none GATTKEEPER_HOST=:: GATTKEEPER_LOG_JSON=true
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["gattkeeper"]
CMD ["serve"]
