-- +goose Up

COMMENT ON COLUMN seatgrid.source.number IS 'An index from 0. Plans, flags and messages give this number plus one.';

-- instance identifies this database since its server last started. A dump, a backup or a standby copies rows, but
-- gives another value here, so a row that stores the value shows whether it was written in this very database.
CREATE FUNCTION seatgrid.instance() RETURNS text LANGUAGE sql STABLE
RETURN (SELECT oid || '/' || extract(epoch FROM pg_postmaster_start_time()) FROM pg_database WHERE datname = current_database());

-- The grid of nodes that uses this source. The claim is valid only while its instance equals seatgrid.instance().
CREATE TABLE seatgrid.grid_claim (
    only_row   boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    grid_id    text NOT NULL DEFAULT '',
    instance   text NOT NULL DEFAULT '',
    renewed_at timestamptz NOT NULL DEFAULT now()
);
INSERT INTO seatgrid.grid_claim DEFAULT VALUES;

-- Used in the first source only -------------------------------------------------------------------

-- The settings that every node of a grid uses. They are encrypted, because they hold the webhook's secret.
CREATE TABLE seatgrid.settings (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    grid_id  text NOT NULL DEFAULT '',
    revision bigint NOT NULL DEFAULT 0,
    sealed   bytea NOT NULL DEFAULT ''
);
INSERT INTO seatgrid.settings DEFAULT VALUES;

ALTER TABLE seatgrid.nodes
    ADD grid_id         text NOT NULL DEFAULT '',
    ADD railway_time    timestamptz NOT NULL DEFAULT now(), -- the node's railway clock at seen_at
    ADD rehearsal_start timestamptz NOT NULL DEFAULT '0001-01-01 00:00:00+00', -- its --now, or the default if it has none
    ADD sealed_settings bytea NOT NULL DEFAULT ''; -- what its flags say, encrypted
