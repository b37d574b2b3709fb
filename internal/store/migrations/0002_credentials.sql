-- A time of 0 is never, or not yet.

-- +goose Up
CREATE TABLE credentials (
    id         TEXT   PRIMARY KEY,
    tenant     TEXT   NOT NULL,
    user_id    TEXT   NOT NULL,
    role       TEXT   NOT NULL,
    kind       TEXT   NOT NULL,
    name       TEXT   NOT NULL,
    client_id  TEXT   NOT NULL,
    audience   TEXT   NOT NULL,
    parent_id  TEXT   NOT NULL,
    created_at BIGINT NOT NULL,
    expires_at BIGINT NOT NULL,
    used_at    BIGINT NOT NULL,
    revoked_at BIGINT NOT NULL
);

CREATE INDEX credentials_by_tenant ON credentials (tenant);
CREATE INDEX credentials_by_revocation ON credentials (revoked_at, expires_at);

-- Only the SHA-256 of a secret is kept.
CREATE TABLE secrets (
    hash          TEXT   PRIMARY KEY,
    tenant        TEXT   NOT NULL,
    credential_id TEXT   NOT NULL,
    purpose       TEXT   NOT NULL,
    terms         TEXT   NOT NULL,
    expires_at    BIGINT NOT NULL,
    spent_at      BIGINT NOT NULL
);

CREATE INDEX secrets_by_credential ON secrets (credential_id);

-- OAuth clients register before anyone has signed in, so they belong to no tenant.
CREATE TABLE clients (
    id            TEXT   PRIMARY KEY,
    name          TEXT   NOT NULL,
    redirect_uris TEXT   NOT NULL,
    secret_hash   TEXT   NOT NULL,
    created_at    BIGINT NOT NULL,
    approved_at   BIGINT NOT NULL
);

CREATE INDEX clients_by_approval ON clients (approved_at, created_at);
