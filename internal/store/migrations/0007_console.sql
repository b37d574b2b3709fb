-- +goose Up
-- What agents have asked for and the owner has not answered. ask is what follows the device in the `gattkeeper grant`
-- command that would allow it.
CREATE TABLE requests (
    tenant     TEXT   NOT NULL,
    id         TEXT   NOT NULL,
    device_id  TEXT   NOT NULL,
    credential TEXT   NOT NULL,
    actor      TEXT   NOT NULL,
    ask        TEXT   NOT NULL,
    reason     TEXT   NOT NULL,
    at         BIGINT NOT NULL,
    PRIMARY KEY (tenant, id)
);

-- Until now a device had one request, with no record of who made it.
INSERT INTO requests SELECT tenant, device_id, device_id, '', '', requested, '', last_seen FROM devices
WHERE requested <> '';
ALTER TABLE devices DROP COLUMN requested;

-- The owner's own name for the device.
ALTER TABLE devices ADD COLUMN nickname TEXT NOT NULL DEFAULT '';
ALTER TABLE devices ADD COLUMN first_seen BIGINT NOT NULL DEFAULT 0;
-- It is settled which device this is, so the owner is not asked whether it is an earlier one under a new id.
ALTER TABLE devices ADD COLUMN settled BOOLEAN NOT NULL DEFAULT FALSE;
UPDATE devices SET first_seen = last_seen, settled = TRUE;

-- The level to which the owner has eased a run off, and when that stops binding.
ALTER TABLE grants ADD COLUMN eased_percent DOUBLE PRECISION NOT NULL DEFAULT 0;
ALTER TABLE grants ADD COLUMN eased_until BIGINT NOT NULL DEFAULT 0;

-- The credential with which this one was made, and for a session the kind of browser that has it.
ALTER TABLE credentials ADD COLUMN made_by TEXT NOT NULL DEFAULT '';
ALTER TABLE credentials ADD COLUMN browser TEXT NOT NULL DEFAULT '';

-- The columns after id let a search with several filters pass over entries without reading the table.
CREATE INDEX audit_by_device ON audit (tenant, device_id, id, actor, outcome);
CREATE INDEX audit_by_actor ON audit (tenant, actor, id, device_id, outcome);
CREATE INDEX audit_by_problem ON audit (tenant, id, outcome) WHERE outcome <> 'ok';
CREATE INDEX audit_by_time ON audit (tenant, at, id);
-- Why a call was refused.
ALTER TABLE audit ADD COLUMN refusal TEXT NOT NULL DEFAULT '';
