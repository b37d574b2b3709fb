-- Times are Unix milliseconds. Device ids are in canonical spelling.

-- +goose Up
CREATE TABLE grants (
    tenant               TEXT   NOT NULL,
    device_id            TEXT   NOT NULL,
    level                TEXT   NOT NULL,
    max_percent          DOUBLE PRECISION,
    max_duration_seconds DOUBLE PRECISION,
    unlocks              TEXT   NOT NULL,
    PRIMARY KEY (tenant, device_id)
);

CREATE TABLE devices (
    tenant    TEXT   NOT NULL,
    device_id TEXT   NOT NULL,
    name      TEXT   NOT NULL,
    last_seen BIGINT NOT NULL,
    requested TEXT   NOT NULL,
    -- A profile with outputs that move or heat, which the device was once seen to fit.
    profile   TEXT   NOT NULL DEFAULT '',
    -- UUIDs, with spaces between.
    services  TEXT   NOT NULL DEFAULT '',
    -- Whose it is: "radio" for the local one, or else the user or gateway that registered it.
    edge      TEXT   NOT NULL DEFAULT '',
    -- The name of the bridge, once it has announced the device, and the id as it was spelt.
    via       TEXT   NOT NULL DEFAULT '',
    spelling  TEXT   NOT NULL DEFAULT '',
    -- The owner has taken it off the console's list.
    removed   BOOLEAN NOT NULL DEFAULT FALSE,
    PRIMARY KEY (tenant, device_id)
);

CREATE TABLE renames (
    tenant TEXT NOT NULL,
    old_id TEXT NOT NULL,
    new_id TEXT NOT NULL,
    PRIMARY KEY (tenant, old_id)
);

CREATE TABLE audit (
    id        INTEGER PRIMARY KEY,
    tenant    TEXT   NOT NULL,
    at        BIGINT NOT NULL,
    actor     TEXT   NOT NULL,
    operation TEXT   NOT NULL,
    device_id TEXT   NOT NULL,
    detail    TEXT   NOT NULL,
    reason    TEXT   NOT NULL,
    outcome   TEXT   NOT NULL
);

CREATE INDEX audit_by_tenant ON audit (tenant, id);

CREATE TABLE signals (
    id      INTEGER PRIMARY KEY,
    tenant  TEXT   NOT NULL,
    name    TEXT   NOT NULL,
    at      BIGINT NOT NULL,
    -- The credentials that have checked it, each between spaces.
    seen_by TEXT   NOT NULL
);

CREATE INDEX signals_by_tenant ON signals (tenant, id);
