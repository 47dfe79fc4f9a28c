-- +goose Up

-- The mapping of the railway's own databases. Only the first source's row is used.
CREATE TABLE seatgrid.follow_mapping (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    revision bigint NOT NULL DEFAULT 0,
    name     text NOT NULL DEFAULT '',
    content  bytea -- null while nothing is followed
);
INSERT INTO seatgrid.follow_mapping DEFAULT VALUES;

-- The databases in which this cluster may have a replication slot. A row outlives its mapping until the slot is dropped.
CREATE TABLE seatgrid.follow_slot_homes (
    database text,
    url      text,
    PRIMARY KEY (database, url)
);
