-- PostgreSQL alone runs this. A latch's row now stays when it is armed, to keep its generation, which counts its
-- presses. Every row until now was a Stop that is on.

-- +goose Up
ALTER TABLE latches
    ADD is_on BOOLEAN NOT NULL DEFAULT TRUE,
    ADD generation BIGINT NOT NULL DEFAULT 1,
    DROP at;
