-- +goose Up

-- Who follows this source. The epoch fences a former listener out of the journal.
CREATE TABLE seatgrid.listener (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    epoch    bigint NOT NULL DEFAULT 0,
    address  text   NOT NULL DEFAULT '',
    fault    text   NOT NULL DEFAULT '',
    -- The server, timeline and publication that the journal's head belongs to; '' asks for a snapshot.
    lineage  text   NOT NULL DEFAULT ''
);
INSERT INTO seatgrid.listener DEFAULT VALUES;

-- One batch of transactions a row, keyed by the position at its end.
CREATE TABLE seatgrid.journal (
    micros bigint  NOT NULL,
    lsn    bigint  NOT NULL,
    part   integer NOT NULL,
    data   bytea   NOT NULL,
    PRIMARY KEY (micros, lsn, part)
);

CREATE TABLE seatgrid.checkpoints (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    started_at timestamptz NOT NULL DEFAULT now(),
    -- The position is null until every chunk is written.
    micros     bigint,
    lsn        bigint,
    -- Rides that ended before this railway time (Unix seconds) may be left out.
    horizon    bigint  NOT NULL,
    -- The journal starts afresh here.
    base       boolean NOT NULL DEFAULT false,
    -- The tables held something here that the journal before it does not explain.
    diverged   boolean NOT NULL DEFAULT false
);

CREATE TABLE seatgrid.checkpoint_chunks (
    checkpoint bigint   NOT NULL REFERENCES seatgrid.checkpoints ON DELETE CASCADE,
    partition  smallint NOT NULL,
    sequence   integer  NOT NULL,
    data       bytea    NOT NULL,
    PRIMARY KEY (checkpoint, partition, sequence)
);

-- Both are mostly hashes, which do not compress.
ALTER TABLE seatgrid.journal ALTER data SET STORAGE EXTERNAL;
ALTER TABLE seatgrid.checkpoint_chunks ALTER data SET STORAGE EXTERNAL;

-- The published tables and their partitions. Reading it takes no lock on them.
CREATE VIEW seatgrid.captured AS
WITH RECURSIVE tree AS (
    SELECT c.oid, c.relname AS root, true AS top, NULL::xid AS attached
    FROM pg_class c
    WHERE c.relnamespace = 'seatgrid'::regnamespace AND c.relname IN ('tickets', 'runs', 'edition')
    UNION ALL
    SELECT i.inhrelid, tree.root, false, i.xmin FROM tree JOIN pg_inherits i ON i.inhparent = tree.oid
)
SELECT tree.*, c.relreplident, c.relpersistence, c.relispartition, c.relfilenode
FROM tree, LATERAL (SELECT * FROM pg_class WHERE oid = tree.oid OFFSET 0) c; -- by index, however large the catalog

-- Changes whenever DDL could have hidden a change from the stream. A catalog row's xmin tells even
-- of DDL that was undone since.
-- +goose StatementBegin
CREATE FUNCTION seatgrid.capture_state() RETURNS text LANGUAGE plpgsql STABLE SET jit = off AS $$
BEGIN
    RETURN (
        SELECT left(encode(sha256(convert_to(coalesce(string_agg(concat_ws(' ',
            t.oid, t.relreplident, t.relpersistence, p.oid, p.xmin,
            (SELECT oid FROM pg_publication_rel WHERE prpubid = p.oid AND prrelid = t.oid),
            -- Without the trigger, a ticket can move and keep its seat_index.
            (SELECT xmin FROM pg_trigger WHERE tgrelid = t.oid AND tgname = 'place_ticket'),
            CASE WHEN t.top THEN (
                -- ALTER COLUMN ... USING rewrites values and streams nothing.
                SELECT string_agg(attnum || ':' || xmin, ' ' ORDER BY attnum) FROM pg_attribute
                WHERE attrelid = t.oid AND attname = ANY ('{id, run_id, seat_index, trip_id, service_date, class, coach, seat,
                    from_stop, to_stop, status, id_type, id_number, stops, class_seats, version, last_day}'))
            -- Nor is it streamed when one partition is attached or truncated, or while it is unlogged.
            ELSE t.attached || ':' || t.relfilenode END
        ), ',' ORDER BY t.oid), ''), 'UTF8')), 'hex'), 16)
        FROM seatgrid.captured t
        LEFT JOIN pg_publication p ON p.pubname = 'seatgrid');
END $$;
-- +goose StatementEnd
