-- +goose Up

-- The latest GTFS-Realtime message, so that an older one which arrives after it is passed over. Only the first
-- source's row is used. Both times are Unix seconds on the railway's clock.
CREATE TABLE seatgrid.realtime (
    only_row     boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    message_time bigint NOT NULL DEFAULT 0,
    expires      bigint NOT NULL DEFAULT 0
);
INSERT INTO seatgrid.realtime DEFAULT VALUES;
