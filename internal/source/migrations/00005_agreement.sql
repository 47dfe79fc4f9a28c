-- +goose Up

COMMENT ON COLUMN seatgrid.source.number IS 'An index from 0. Plans, flags and messages give this number plus one.';

-- Names this database on this run of its server. Rows are copied by a dump, a backup or a standby; this value is not.
CREATE FUNCTION seatgrid.instance() RETURNS text LANGUAGE sql STABLE
RETURN (SELECT oid || '/' || extract(epoch FROM pg_postmaster_start_time()) FROM pg_database WHERE datname = current_database());

-- The grid of nodes that uses this source. The claim holds only while its instance is seatgrid.instance().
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
