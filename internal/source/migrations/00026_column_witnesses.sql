-- +goose Up

-- ALTER COLUMN ... USING rewrites values and streams nothing, so the capture state has to change with it. A column's
-- xmin shows that, but it also moves with GRANT, SET DEFAULT and SET STATISTICS, which change no value.
--
-- A witness tells the two apart. It is a statistics object that mentions the columns which seatgrid reads. Postgres
-- makes it anew, with another OID, when one of them is given a type, and leaves it alone otherwise. It costs writes nothing.

-- watched_columns lists the columns that seatgrid reads in tickets, runs and edition, to which users may add others.
CREATE FUNCTION seatgrid.watched_columns() RETURNS name[] LANGUAGE sql IMMUTABLE
RETURN '{id, run_id, seat_index, trip_id, service_date, class, coach, seat, from_stop, to_stop, status, id_type, id_number,
    stops, class_seats, version, last_day}'::name[];

-- add_witnesses gives a witness to each of those tables that has none.
-- +goose StatementBegin
CREATE FUNCTION seatgrid.add_witnesses() RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    t record;
BEGIN
    FOR t IN
        SELECT c.oid::regclass AS relation, c.root || '_witness' AS witness, string_agg(quote_ident(attname), ', ') AS columns
        FROM seatgrid.captured c JOIN pg_attribute ON attrelid = c.oid AND attname = ANY (seatgrid.watched_columns())
        WHERE c.top AND c.root IN ('tickets', 'runs', 'edition')
          AND NOT EXISTS (SELECT FROM pg_statistic_ext WHERE stxrelid = c.oid AND stxname = c.root || '_witness')
        GROUP BY c.oid, c.root
    LOOP
        EXECUTE format('DROP STATISTICS IF EXISTS seatgrid.%I', t.witness); -- of a table that this one has replaced
        EXECUTE format('CREATE STATISTICS seatgrid.%I ON (num_nulls(%s)) FROM %s', t.witness, t.columns, t.relation);
    END LOOP;
END $$;
-- +goose StatementEnd

-- The new fingerprints continue the state of the old, so that the journal has no gap. The lock keeps out DDL meanwhile.
LOCK seatgrid.edition, seatgrid.runs, seatgrid.tickets IN SHARE UPDATE EXCLUSIVE MODE;
SELECT set_config('seatgrid.earlier_state', seatgrid.capture_state(), true);

CREATE OR REPLACE VIEW seatgrid.capture_fingerprints AS
SELECT t.oid, t.root, t.root IN ('tickets', 'runs', 'edition') AS original, concat_ws(' ',
    t.oid, t.relreplident, t.relpersistence, p.oid, p.xmin,
    (SELECT oid FROM pg_publication_rel WHERE prpubid = p.oid AND prrelid = t.oid),
    -- Without the trigger, a ticket can move and keep its seat_index.
    (SELECT xmin FROM pg_trigger WHERE tgrelid = t.oid AND tgname = 'place_ticket'),
    CASE WHEN t.top THEN (
        -- A table with no witness goes by its columns' xmin.
        SELECT string_agg(attnum || ':' || coalesce(attname::text COLLATE "default" || witness.oid::text, xmin::text), ' ' ORDER BY attnum) FROM pg_attribute
        WHERE attrelid = t.oid AND attnum > 0 AND (t.root NOT IN ('tickets', 'runs', 'edition') OR attname = ANY (seatgrid.watched_columns())))
    -- Nothing is streamed when one partition is attached or truncated, or while it is unlogged.
    ELSE t.attached || ':' || t.relfilenode END) AS fingerprint
FROM seatgrid.captured t
LEFT JOIN pg_publication p ON p.pubname = 'seatgrid'
LEFT JOIN LATERAL (SELECT oid FROM pg_statistic_ext WHERE stxrelid = t.oid AND stxname = t.root || '_witness' LIMIT 1) witness ON true;

SELECT seatgrid.add_witnesses();
INSERT INTO seatgrid.capture_aliases VALUES (seatgrid.capture_digest(), current_setting('seatgrid.earlier_state')) ON CONFLICT (digest) DO NOTHING;
