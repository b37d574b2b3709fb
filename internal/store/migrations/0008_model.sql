-- +goose Up
-- Which of its profile's models a device was when it was last identified. It only informs the owner, and allows nothing.
ALTER TABLE devices ADD COLUMN model TEXT NOT NULL DEFAULT '';
