-- +goose Up

-- published_tables lists the tables whose changes reach the nodes. mend.sql publishes them.
CREATE FUNCTION seatgrid.published_tables() RETURNS name[] LANGUAGE sql IMMUTABLE
RETURN '{tickets, runs, edition}'::name[];

CREATE OR REPLACE VIEW seatgrid.captured AS
WITH RECURSIVE tree AS (
    SELECT c.oid, c.relname AS root, true AS top, NULL::xid AS attached
    FROM pg_class c
    WHERE c.relnamespace = 'seatgrid'::regnamespace AND c.relname = ANY (seatgrid.published_tables())
    UNION ALL
    SELECT i.inhrelid, tree.root, false, i.xmin FROM tree JOIN pg_inherits i ON i.inhparent = tree.oid
)
SELECT tree.*, c.relreplident, c.relpersistence, c.relispartition, c.relfilenode
FROM tree, LATERAL (SELECT * FROM pg_class WHERE oid = tree.oid OFFSET 0) c; -- by index, however large the catalog

-- A table's fingerprint changes whenever DDL could have hidden one of its changes from the stream. A catalog row's
-- xmin tells even of DDL that was undone since.
CREATE VIEW seatgrid.capture_fingerprints AS
SELECT t.oid, t.root, t.root IN ('tickets', 'runs', 'edition') AS original, concat_ws(' ',
    t.oid, t.relreplident, t.relpersistence, p.oid, p.xmin,
    (SELECT oid FROM pg_publication_rel WHERE prpubid = p.oid AND prrelid = t.oid),
    -- Without the trigger, a ticket can move and keep its seat_index.
    (SELECT xmin FROM pg_trigger WHERE tgrelid = t.oid AND tgname = 'place_ticket'),
    CASE WHEN t.top THEN (
        -- ALTER COLUMN ... USING rewrites values and streams nothing. Users may add columns to the original tables.
        SELECT string_agg(attnum || ':' || xmin, ' ' ORDER BY attnum) FROM pg_attribute
        WHERE attrelid = t.oid AND attnum > 0 AND (t.root NOT IN ('tickets', 'runs', 'edition') OR attname = ANY ('{id, run_id, seat_index,
            trip_id, service_date, class, coach, seat, from_stop, to_stop, status, id_type, id_number, stops, class_seats, version, last_day}')))
    -- Nor is it streamed when one partition is attached or truncated, or while it is unlogged.
    ELSE t.attached || ':' || t.relfilenode END) AS fingerprint
FROM seatgrid.captured t
LEFT JOIN pg_publication p ON p.pubname = 'seatgrid';

-- The fingerprint that a table had when it was first published, if a later release added it. Such a table is
-- published while it is still empty, so the stream has missed nothing of it.
CREATE TABLE seatgrid.first_fingerprints (
    root        name PRIMARY KEY,
    fingerprint text NOT NULL
);

-- capture_digest leaves out an added table for as long as it has its first fingerprint. So an upgrade does not
-- change the state, and the journal goes on without a gap.
-- +goose StatementBegin
CREATE FUNCTION seatgrid.capture_digest() RETURNS text LANGUAGE plpgsql STABLE SET jit = off AS $$
BEGIN
    RETURN (
        SELECT left(encode(sha256(convert_to(coalesce(string_agg(t.fingerprint, ',' ORDER BY t.oid), ''), 'UTF8')), 'hex'), 16)
        FROM seatgrid.capture_fingerprints t LEFT JOIN seatgrid.first_fingerprints first USING (root)
        WHERE t.original OR t.fingerprint <> first.fingerprint);
END $$;
-- +goose StatementEnd

-- Digests that a migration has produced by DDL that hides no change, each with the state that it continues.
CREATE TABLE seatgrid.capture_aliases (
    digest text PRIMARY KEY,
    state  text NOT NULL
);

-- +goose StatementBegin
CREATE OR REPLACE FUNCTION seatgrid.capture_state() RETURNS text LANGUAGE plpgsql STABLE AS $$
DECLARE
    current_digest constant text := seatgrid.capture_digest();
BEGIN
    RETURN coalesce((SELECT state FROM seatgrid.capture_aliases WHERE digest = current_digest), current_digest);
END $$;
-- +goose StatementEnd

-- alter_without_gap lets a migration alter a column of a published table, in a way that changes no value, and keeps
-- the capture state as it was. Otherwise the listener would take a new snapshot.
-- +goose StatementBegin
CREATE FUNCTION seatgrid.alter_without_gap(relation regclass, alteration text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    earlier_state text;
BEGIN
    EXECUTE format('LOCK %s', relation);
    earlier_state := seatgrid.capture_state();
    EXECUTE format('ALTER TABLE %s %s', relation, alteration);
    INSERT INTO seatgrid.capture_aliases VALUES (seatgrid.capture_digest(), earlier_state) ON CONFLICT (digest) DO NOTHING;
END $$;
-- +goose StatementEnd
