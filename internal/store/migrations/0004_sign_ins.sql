-- +goose Up
-- The people who have signed in through a provider. Every credential with the same tenant and user ends at lapses_at,
-- which each sign-in moves on.
CREATE TABLE sign_ins (
    tenant       TEXT   NOT NULL,
    user_id      TEXT   NOT NULL,
    -- Their email address, if the provider gives one.
    name         TEXT   NOT NULL,
    -- 0 is before this table existed.
    signed_in_at BIGINT NOT NULL,
    -- 0 is until a server starts, which sets it.
    lapses_at    BIGINT NOT NULL,
    PRIMARY KEY (tenant, user_id)
);

CREATE INDEX sign_ins_by_lapse ON sign_ins (lapses_at);
CREATE INDEX credentials_by_user ON credentials (tenant, user_id, revoked_at);

-- Until now an address was kept only as a session's name, for a day, and in the audit log. There it is the actor of
-- each credential made in that session, followed by a space and the session's 12-character id in brackets.
-- MATERIALIZED has the log read once, and not once for each credential.
INSERT INTO sign_ins
WITH made AS MATERIALIZED (
    SELECT tenant, actor, detail FROM audit
    WHERE tenant <> 'default' AND operation = 'create_credential' AND actor LIKE '%@% [____________]'
)
SELECT c.tenant, c.user_id, COALESCE(
           MAX(CASE WHEN c.kind = 'session' AND c.name <> 'browser' THEN c.name END),
           MAX(substr(a.actor, 1, length(a.actor) - 15)),
           ''), 0, 0
FROM credentials c
LEFT JOIN made a ON a.tenant = c.tenant AND a.detail LIKE '% [' || c.id || ']'
WHERE c.user_id <> 'owner' AND c.revoked_at = 0
GROUP BY c.tenant, c.user_id;
