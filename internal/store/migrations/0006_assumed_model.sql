-- A device that only a short or stock name ties to a profile is not written to until a grant has named that profile.

-- +goose Up
-- The profile that a grant named.
ALTER TABLE grants ADD COLUMN confirmed_profile TEXT NOT NULL DEFAULT '';
-- The profile that a refused request would have assumed, which the next grant names.
ALTER TABLE devices ADD COLUMN assumed_profile TEXT NOT NULL DEFAULT '';
