-- PostgreSQL database dump
-- Dumped from database version 15.18 (Debian 15.18-0+deb12u1)
-- Dumped by pg_dump version 15.18 (Debian 15.18-0+deb12u1)
SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
-- Name: seatgrid; Type: SCHEMA; Schema: -; Owner: -
CREATE SCHEMA seatgrid;
-- Name: append_orders(uuid[], bigint[], bigint[], boolean[], text[], bytea[], text[], bigint); Type: FUNCTION; Schema: seatgrid; Owner: -
CREATE FUNCTION seatgrid.append_orders(ids uuid[], runs bigint[], fingerprints bigint[], parts boolean[], requests text[], hashes bytea[], people text[], most bigint, OUT indexes integer[], OUT places integer[]) RETURNS record
    LANGUAGE plpgsql
    SET jit TO 'off'
    SET enable_seqscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $$
DECLARE
    base bigint;
BEGIN
    -- This lock lasts until the commit, so no reader sees a number before all lower ones. The clock keeps
    -- numbers rising after a restore from backup.
    UPDATE seatgrid.order_counter SET last = greatest(last, (extract(epoch FROM now()) * 1e6)::bigint) + cardinality(ids)
    RETURNING last - cardinality(ids) INTO base;
    WITH fresh AS (
        SELECT o.*, row_number() OVER (PARTITION BY run_id ORDER BY n) AS rank
        FROM unnest(ids, runs, fingerprints, parts, requests, hashes, people)
             WITH ORDINALITY o (id, run_id, fingerprint, is_part, request, documents, passengers, n)
        WHERE NOT EXISTS (SELECT FROM seatgrid.orders WHERE id = o.id)
    ), placed AS (
        SELECT f.*, q.came + rank AS turn, CASE WHEN is_part OR q.came - q.went + rank <= most THEN q.came - q.went + rank ELSE 0 END AS place
        FROM fresh f, LATERAL (
            SELECT coalesce((SELECT orders FROM seatgrid.orders_in WHERE run_id = f.run_id), 0) AS came,
                   coalesce((SELECT orders FROM seatgrid.orders_out WHERE run_id = f.run_id), 0) AS went OFFSET 0) q
    ), appended AS (
        INSERT INTO seatgrid.orders (id, number, run_id, turn, fingerprint, is_part, settled, request, documents, passengers)
        SELECT id, base + n, run_id, turn, fingerprint, is_part, run_id <> 0, request::json, documents, string_to_array(passengers, E'\x1f')
        FROM placed WHERE place <> 0
    ), counted AS (
        INSERT INTO seatgrid.orders_in AS q SELECT run_id, count(*) FROM placed WHERE place <> 0 GROUP BY run_id
        ON CONFLICT (run_id) DO UPDATE SET orders = q.orders + excluded.orders
    )
    SELECT array_agg(n - 1), array_agg(place) INTO indexes, places FROM placed;
END $$;
-- Name: capture_state(); Type: FUNCTION; Schema: seatgrid; Owner: -
CREATE FUNCTION seatgrid.capture_state() RETURNS text
    LANGUAGE plpgsql STABLE
    SET jit TO 'off'
    AS $$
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
-- Name: decide_orders(bigint, integer, interval, boolean, uuid[], text[], text[], text[], text[], text[], smallint[], smallint[], integer[], integer[], smallint[], smallint[], bigint[]); Type: FUNCTION; Schema: seatgrid; Owner: -
CREATE FUNCTION seatgrid.decide_orders(my_epoch bigint, my_version integer, hold interval, notify boolean, ids uuid[], befores text[], afters text[], reasons text[], trips text[], classes text[], froms smallint[], tos smallint[], firsts integer[], lasts integer[], coaches smallint[], seats smallint[], fares bigint[]) RETURNS void
    LANGUAGE plpgsql
    SET jit TO 'off'
    SET enable_seqscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET lock_timeout TO '250ms'
    AS $$
DECLARE
    ticket_sequence constant regclass := pg_get_serial_sequence('seatgrid.tickets', 'id');
    ticket_ids bigint[];
    written    bigint;
    sold_runs  bigint[];
BEGIN
    PERFORM FROM seatgrid.allocator_fence WHERE epoch = my_epoch FOR SHARE;
    IF NOT FOUND THEN
        RAISE 'another allocator has taken over' USING ERRCODE = 'SG001';
    END IF;
    ticket_ids := ARRAY(SELECT nextval(ticket_sequence) FROM generate_series(1, cardinality(seats)));
    WITH decided AS (
        UPDATE seatgrid.orders o
        SET status = d.after, reason = d.reason, tickets = ticket_ids[d.first:d.last],
            expires_at = CASE WHEN d.after = 'held' AND NOT is_part THEN now() + hold END
        FROM unnest(ids, befores, afters, reasons, trips, classes, froms, tos, firsts, lasts)
             d (id, before, after, reason, trip_id, class, from_stop, to_stop, first, last)
        WHERE o.id = d.id AND o.status = d.before
        RETURNING d.*, o.run_id, o.is_part, CASE WHEN d.after = 'held' THEN o.passengers END AS passengers
    ), sold AS (
        INSERT INTO seatgrid.tickets (id, trip_id, service_date, class, coach, seat, from_stop, to_stop, status, id_type, id_number, name, fare_hundredths)
        SELECT ticket_ids[t], trip_id, 'epoch'::date + (run_id & 65535)::integer, class, coaches[t], seats[t], from_stop, to_stop, 'held',
               passengers[3 * (t - first) + 1], passengers[3 * (t - first) + 2], passengers[3 * (t - first) + 3], nullif(fares[t], -1)
        FROM decided, generate_series(first, last) t WHERE after = 'held'
    ), told AS (
        INSERT INTO seatgrid.order_events (order_id, status, reason) SELECT id, after, reason FROM decided WHERE notify AND NOT is_part
    ), counted AS (
        INSERT INTO seatgrid.orders_out AS q SELECT run_id, count(*) FROM decided WHERE before = 'queued' GROUP BY run_id
        ON CONFLICT (run_id) DO UPDATE SET orders = q.orders + excluded.orders
    )
    SELECT count(*), array_agg(DISTINCT run_id) FILTER (WHERE after = 'held') INTO written, sold_runs FROM decided;
    IF written <> cardinality(ids) OR EXISTS (SELECT FROM seatgrid.runs WHERE id = ANY (sold_runs) AND status = 'cancelled') THEN
        RAISE 'an order or run has changed' USING ERRCODE = 'SG002';
    END IF;
    -- The inserts have locked their runs, so an import that changes one has committed by now or will keep it.
    IF (SELECT version FROM seatgrid.edition) <> my_version THEN
        RAISE 'the runs follow another timetable' USING ERRCODE = 'SG003';
    END IF;
END $$;
-- Name: expire_orders(integer, boolean); Type: FUNCTION; Schema: seatgrid; Owner: -
CREATE FUNCTION seatgrid.expire_orders(most integer, notify boolean) RETURNS SETOF uuid
    LANGUAGE plpgsql
    SET jit TO 'off'
    SET enable_seqscan TO 'off'
    AS $$
DECLARE
    o record;
BEGIN
    FOR o IN SELECT id, tickets FROM seatgrid.orders WHERE expires_at <= now() ORDER BY expires_at LIMIT most FOR UPDATE SKIP LOCKED LOOP
        IF (SELECT count(*) FROM (SELECT FROM seatgrid.tickets WHERE id = ANY (o.tickets) FOR UPDATE SKIP LOCKED) free)
         = (SELECT count(*) FROM seatgrid.tickets WHERE id = ANY (o.tickets)) THEN
            PERFORM seatgrid.move_order(o.id, 'expired', '', NULL, notify);
            RETURN NEXT o.id;
        END IF;
    END LOOP;
END $$;
-- Name: guard_run(); Type: FUNCTION; Schema: seatgrid; Owner: -
CREATE FUNCTION seatgrid.guard_run() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE
    run seatgrid.runs;
BEGIN
    IF TG_OP = 'INSERT' THEN
        -- Fill in the existing run, so that ON CONFLICT can turn the insert into an update.
        SELECT * INTO run FROM seatgrid.runs WHERE trip_id = NEW.trip_id AND service_date = NEW.service_date FOR KEY SHARE;
        IF NOT FOUND THEN
            RAISE foreign_key_violation USING
                MESSAGE = format('trip %L has no run on %s in this database', NEW.trip_id, NEW.service_date),
                HINT = 'Only `seatgrid import` opens runs. Check the date, and the other ticket databases.';
        END IF;
        run.status := NEW.status;
        RETURN run;
    ELSIF TG_OP = 'UPDATE' THEN
        run := OLD;
        run.status := NEW.status;
        IF run IS NOT DISTINCT FROM NEW THEN
            RETURN NEW;
        END IF;
    END IF;
    RAISE restrict_violation USING
        MESSAGE = 'only the status of a run can be changed by hand',
        HINT = 'Set status to ''cancelled'' to withdraw a run, or change the feed or plan and run `seatgrid import`.';
END $$;
-- Name: move_order(uuid, text, text, interval, boolean); Type: FUNCTION; Schema: seatgrid; Owner: -
CREATE FUNCTION seatgrid.move_order(order_id uuid, target text, why text, hold interval, notify boolean) RETURNS text
    LANGUAGE plpgsql
    SET jit TO 'off'
    SET enable_seqscan TO 'off'
    AS $$
DECLARE
    o        seatgrid.orders;
    replaces bigint;
BEGIN
    SELECT * INTO o FROM seatgrid.orders WHERE id = order_id FOR UPDATE;
    replaces := CASE WHEN o.run_id = 0 THEN (o.request ->> 'replaces')::bigint END;
    IF o.expires_at <= clock_timestamp() THEN
        target := 'expired';
        why := '';
    ELSIF (CASE target
            WHEN 'paid' THEN o.status = CASE WHEN replaces IS NULL THEN 'held' ELSE 'queued' END
            WHEN 'cancelled' THEN o.status IN ('queued', 'waitlisted', 'held')
            WHEN 'expired' THEN o.is_part AND o.status = 'held'
            ELSE o.run_id = 0 AND o.status = 'queued' END) IS NOT TRUE THEN
        RETURN '';
    END IF;
    IF target = 'paid' AND replaces IS NOT NULL THEN
        UPDATE seatgrid.tickets SET status = 'changed' WHERE id = replaces AND status IN ('paid', 'collected');
        IF NOT FOUND THEN
            target := 'rejected';
            why := 'ticket_gone';
        END IF;
    ELSIF target = 'paid' AND NOT o.is_part AND cardinality(o.tickets) <> (SELECT count(*) FROM (
            SELECT FROM seatgrid.tickets WHERE id = ANY (o.tickets) AND status IN ('held', 'paid', 'collected', 'entered', 'exited') FOR UPDATE) live) THEN
        target := 'cancelled';
        why := 'ticket_gone';
    END IF;
    UPDATE seatgrid.tickets SET status = target WHERE id = ANY (o.tickets) AND status = 'held';
    UPDATE seatgrid.orders SET status = target, reason = why, settled = run_id <> 0, expires_at = CASE WHEN target = 'held' THEN now() + hold END
    WHERE id = o.id;
    IF o.status = 'queued' THEN
        INSERT INTO seatgrid.orders_out AS q VALUES (o.run_id, 1) ON CONFLICT (run_id) DO UPDATE SET orders = q.orders + 1;
    END IF;
    IF notify AND NOT o.is_part THEN
        INSERT INTO seatgrid.order_events (order_id, status, reason) VALUES (o.id, target, why);
    END IF;
    RETURN target;
END $$;
-- Name: place_ticket(); Type: FUNCTION; Schema: seatgrid; Owner: -
CREATE FUNCTION seatgrid.place_ticket() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE
    run   record;
    place record;
BEGIN
    IF TG_OP = 'UPDATE' THEN
        IF (NEW.trip_id, NEW.service_date, NEW.class, NEW.coach, NEW.seat, NEW.from_stop, NEW.to_stop, NEW.run_id, NEW.seat_index)
         = (OLD.trip_id, OLD.service_date, OLD.class, OLD.coach, OLD.seat, OLD.from_stop, OLD.to_stop, OLD.run_id, OLD.seat_index) THEN
            RETURN NEW;
        END IF;
    END IF;
    -- An import locks a run FOR UPDATE before it looks for tickets, so one of us waits for the other.
    SELECT id, stops, consist_id, moving INTO run FROM seatgrid.runs
    WHERE trip_id = NEW.trip_id AND service_date = NEW.service_date FOR KEY SHARE;
    IF NOT FOUND THEN
        RAISE foreign_key_violation USING
            MESSAGE = format('trip %L has no run on %s in this database', NEW.trip_id, NEW.service_date),
            HINT = 'seatgrid.runs lists the runs on sale here. Each run lives in one ticket database.';
    ELSIF run.moving THEN
        RAISE serialization_failure USING
            MESSAGE = format('an import is moving trip %L on %s to this database', NEW.trip_id, NEW.service_date),
            HINT = 'Try again in a moment.';
    ELSIF (1 <= NEW.from_stop AND NEW.from_stop < NEW.to_stop AND NEW.to_stop <= run.stops) IS NOT TRUE THEN
        RAISE check_violation USING
            MESSAGE = format('trip %L on %s has no ride from stop %s to stop %s: its stops count from 1 to %s',
                             NEW.trip_id, NEW.service_date, NEW.from_stop, NEW.to_stop, run.stops),
            HINT = 'seatgrid.run_stops lists them.';
    END IF;
    SELECT seats, first_seat INTO place FROM seatgrid.coaches
    WHERE consist_id = run.consist_id AND coach = NEW.coach AND class = NEW.class;
    IF (NEW.seat BETWEEN 1 AND place.seats) IS NOT TRUE THEN
        RAISE check_violation USING
            MESSAGE = format('trip %L on %s has no seat %s of class %L in coach %s',
                             NEW.trip_id, NEW.service_date, NEW.seat, NEW.class, NEW.coach),
            HINT = 'seatgrid.run_coaches lists its coaches, classes and seats.';
    END IF;
    NEW.run_id := run.id;
    NEW.seat_index := place.first_seat + (NEW.seat - 1);
    RETURN NEW;
END $$;
SET default_tablespace = '';
SET default_table_access_method = heap;
-- Name: allocator_fence; Type: TABLE; Schema: seatgrid; Owner: -
CREATE TABLE seatgrid.allocator_fence (
    only_row boolean DEFAULT true NOT NULL,
    epoch bigint NOT NULL,
    CONSTRAINT allocator_fence_only_row_check CHECK (only_row)
);
-- Name: allocator_lease; Type: TABLE; Schema: seatgrid; Owner: -
CREATE TABLE seatgrid.allocator_lease (
    only_row boolean DEFAULT true NOT NULL,
    epoch bigint NOT NULL,
    holder text NOT NULL,
    ends_at timestamp with time zone NOT NULL,
    CONSTRAINT allocator_lease_only_row_check CHECK (only_row)
);
-- Name: cancellations; Type: TABLE; Schema: seatgrid; Owner: -
CREATE TABLE seatgrid.cancellations (
    run_id bigint NOT NULL
);
-- Name: captured; Type: VIEW; Schema: seatgrid; Owner: -
CREATE VIEW seatgrid.captured AS
 WITH RECURSIVE tree AS (
         SELECT c_1.oid,
            c_1.relname AS root,
            true AS top,
            NULL::xid AS attached
           FROM pg_class c_1
          WHERE ((c_1.relnamespace = ('seatgrid'::regnamespace)::oid) AND (c_1.relname = ANY (ARRAY['tickets'::name, 'runs'::name, 'edition'::name])))
        UNION ALL
         SELECT i.inhrelid,
            tree_1.root,
            false,
            i.xmin
           FROM (tree tree_1
             JOIN pg_inherits i ON ((i.inhparent = tree_1.oid)))
        )
 SELECT tree.oid,
    tree.root,
    tree.top,
    tree.attached,
    c.relreplident,
    c.relpersistence,
    c.relispartition,
    c.relfilenode
   FROM tree,
    LATERAL ( SELECT pg_class.oid,
            pg_class.relname,
            pg_class.relnamespace,
            pg_class.reltype,
            pg_class.reloftype,
            pg_class.relowner,
            pg_class.relam,
            pg_class.relfilenode,
            pg_class.reltablespace,
            pg_class.relpages,
            pg_class.reltuples,
            pg_class.relallvisible,
            pg_class.reltoastrelid,
            pg_class.relhasindex,
            pg_class.relisshared,
            pg_class.relpersistence,
            pg_class.relkind,
            pg_class.relnatts,
            pg_class.relchecks,
            pg_class.relhasrules,
            pg_class.relhastriggers,
            pg_class.relhassubclass,
            pg_class.relrowsecurity,
            pg_class.relforcerowsecurity,
            pg_class.relispopulated,
            pg_class.relreplident,
            pg_class.relispartition,
            pg_class.relrewrite,
            pg_class.relfrozenxid,
            pg_class.relminmxid,
            pg_class.relacl,
            pg_class.reloptions,
            pg_class.relpartbound
           FROM pg_class
          WHERE (pg_class.oid = tree.oid)
         OFFSET 0) c;
-- Name: checkpoint_chunks; Type: TABLE; Schema: seatgrid; Owner: -
CREATE TABLE seatgrid.checkpoint_chunks (
    checkpoint bigint NOT NULL,
    partition smallint NOT NULL,
    sequence integer NOT NULL,
    data bytea NOT NULL
);
ALTER TABLE ONLY seatgrid.checkpoint_chunks ALTER COLUMN data SET STORAGE EXTERNAL;
-- Name: checkpoints; Type: TABLE; Schema: seatgrid; Owner: -
CREATE TABLE seatgrid.checkpoints (
    id bigint NOT NULL,
    started_at timestamp with time zone DEFAULT now() NOT NULL,
    micros bigint,
    lsn bigint,
    horizon bigint NOT NULL,
    base boolean DEFAULT false NOT NULL,
    diverged boolean DEFAULT false NOT NULL
);
-- Name: checkpoints_id_seq; Type: SEQUENCE; Schema: seatgrid; Owner: -
ALTER TABLE seatgrid.checkpoints ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME seatgrid.checkpoints_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
-- Name: cluster; Type: TABLE; Schema: seatgrid; Owner: -
CREATE TABLE seatgrid.cluster (
    only_row boolean DEFAULT true NOT NULL,
    secret bytea NOT NULL,
    sources text[] NOT NULL,
    CONSTRAINT cluster_only_row_check CHECK (only_row)
);
-- Name: coaches; Type: TABLE; Schema: seatgrid; Owner: -
CREATE TABLE seatgrid.coaches (
    consist_id bigint NOT NULL,
    coach smallint NOT NULL,
    class text NOT NULL,
    seats smallint NOT NULL,
    first_seat smallint NOT NULL
);
-- Name: edition; Type: TABLE; Schema: seatgrid; Owner: -
CREATE TABLE seatgrid.edition (
    only_row boolean DEFAULT true NOT NULL,
    version integer NOT NULL,
    last_day date NOT NULL,
    CONSTRAINT edition_only_row_check CHECK (only_row)
);
ALTER TABLE ONLY seatgrid.edition REPLICA IDENTITY FULL;
-- Name: journal; Type: TABLE; Schema: seatgrid; Owner: -
CREATE TABLE seatgrid.journal (
    micros bigint NOT NULL,
    lsn bigint NOT NULL,
    part integer NOT NULL,
    data bytea NOT NULL
);
ALTER TABLE ONLY seatgrid.journal ALTER COLUMN data SET STORAGE EXTERNAL;
-- Name: keys; Type: TABLE; Schema: seatgrid; Owner: -
CREATE TABLE seatgrid.keys (
    hash bytea NOT NULL,
    name text NOT NULL,
    role text NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    revoked_at timestamp with time zone,
    CONSTRAINT keys_role_check CHECK ((role = ANY (ARRAY['gate'::text, 'sales'::text, 'ops'::text])))
);
-- Name: listener; Type: TABLE; Schema: seatgrid; Owner: -
CREATE TABLE seatgrid.listener (
    only_row boolean DEFAULT true NOT NULL,
    epoch bigint DEFAULT 0 NOT NULL,
    address text DEFAULT ''::text NOT NULL,
    fault text DEFAULT ''::text NOT NULL,
    lineage text DEFAULT ''::text NOT NULL,
    CONSTRAINT listener_only_row_check CHECK (only_row)
);
-- Name: migrations; Type: TABLE; Schema: seatgrid; Owner: -
CREATE TABLE seatgrid.migrations (
    id integer NOT NULL,
    version_id bigint NOT NULL,
    is_applied boolean NOT NULL,
    tstamp timestamp without time zone DEFAULT now() NOT NULL
);
-- Name: migrations_id_seq; Type: SEQUENCE; Schema: seatgrid; Owner: -
ALTER TABLE seatgrid.migrations ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME seatgrid.migrations_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
-- Name: nodes; Type: TABLE; Schema: seatgrid; Owner: -
CREATE TABLE seatgrid.nodes (
    cluster_address text NOT NULL,
    http_address text NOT NULL,
    seen_at timestamp with time zone DEFAULT now() NOT NULL
);
-- Name: order_counter; Type: TABLE; Schema: seatgrid; Owner: -
CREATE TABLE seatgrid.order_counter (
    only_row boolean DEFAULT true NOT NULL,
    last bigint NOT NULL,
    CONSTRAINT order_counter_only_row_check CHECK (only_row)
);
-- Name: order_events; Type: TABLE; Schema: seatgrid; Owner: -
CREATE TABLE seatgrid.order_events (
    id bigint NOT NULL,
    order_id uuid NOT NULL,
    status text NOT NULL,
    reason text NOT NULL,
    happened_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    due_at timestamp with time zone DEFAULT now() NOT NULL,
    attempts integer DEFAULT 0 NOT NULL
);
-- Name: order_events_id_seq; Type: SEQUENCE; Schema: seatgrid; Owner: -
ALTER TABLE seatgrid.order_events ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME seatgrid.order_events_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
-- Name: orders; Type: TABLE; Schema: seatgrid; Owner: -
CREATE TABLE seatgrid.orders (
    id uuid NOT NULL,
    number bigint NOT NULL,
    run_id bigint NOT NULL,
    turn bigint NOT NULL,
    fingerprint bigint NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    expires_at timestamp with time zone,
    is_part boolean NOT NULL,
    settled boolean NOT NULL,
    status text DEFAULT 'queued'::text NOT NULL,
    reason text DEFAULT ''::text NOT NULL,
    request json NOT NULL,
    documents bytea NOT NULL,
    passengers text[] NOT NULL,
    tickets bigint[] DEFAULT '{}'::bigint[] NOT NULL
);
-- Name: orders_in; Type: TABLE; Schema: seatgrid; Owner: -
CREATE TABLE seatgrid.orders_in (
    run_id bigint NOT NULL,
    orders bigint NOT NULL
);
-- Name: orders_out; Type: TABLE; Schema: seatgrid; Owner: -
CREATE TABLE seatgrid.orders_out (
    run_id bigint NOT NULL,
    orders bigint NOT NULL
);
-- Name: runs; Type: TABLE; Schema: seatgrid; Owner: -
CREATE TABLE seatgrid.runs (
    id bigint NOT NULL,
    shape_id bigint NOT NULL,
    consist_id bigint NOT NULL,
    service_date date NOT NULL,
    stops smallint NOT NULL,
    moving boolean DEFAULT false NOT NULL,
    trip_id text NOT NULL,
    status text DEFAULT 'open'::text NOT NULL,
    class_seats smallint[] NOT NULL,
    CONSTRAINT status_is_open_or_cancelled CHECK ((status = ANY (ARRAY['open'::text, 'cancelled'::text])))
);
ALTER TABLE ONLY seatgrid.runs REPLICA IDENTITY FULL;
-- Name: run_coaches; Type: VIEW; Schema: seatgrid; Owner: -
CREATE VIEW seatgrid.run_coaches AS
 SELECT r.trip_id,
    r.service_date,
    c.coach,
    c.class,
    c.seats
   FROM (seatgrid.runs r
     JOIN seatgrid.coaches c USING (consist_id));
-- Name: shapes; Type: TABLE; Schema: seatgrid; Owner: -
CREATE TABLE seatgrid.shapes (
    id bigint NOT NULL,
    stations text[] NOT NULL
);
-- Name: run_stops; Type: VIEW; Schema: seatgrid; Owner: -
CREATE VIEW seatgrid.run_stops AS
 SELECT r.trip_id,
    r.service_date,
    (call.stop)::smallint AS stop,
    call.station
   FROM ((seatgrid.runs r
     JOIN seatgrid.shapes s ON ((s.id = r.shape_id)))
     CROSS JOIN LATERAL unnest(s.stations) WITH ORDINALITY call(station, stop));
-- Name: source; Type: TABLE; Schema: seatgrid; Owner: -
CREATE TABLE seatgrid.source (
    only_row boolean DEFAULT true NOT NULL,
    cluster_id text NOT NULL,
    number smallint NOT NULL,
    CONSTRAINT source_only_row_check CHECK (only_row)
);
-- Name: tickets; Type: TABLE; Schema: seatgrid; Owner: -
CREATE TABLE seatgrid.tickets (
    id bigint NOT NULL,
    run_id bigint NOT NULL,
    service_date date NOT NULL,
    seat_index smallint NOT NULL,
    coach smallint NOT NULL,
    seat smallint NOT NULL,
    from_stop smallint NOT NULL,
    to_stop smallint NOT NULL,
    trip_id text NOT NULL,
    class text NOT NULL,
    status text DEFAULT 'paid'::text NOT NULL,
    id_type text DEFAULT 'resident'::text NOT NULL,
    id_number text DEFAULT ''::text NOT NULL,
    name text DEFAULT ''::text NOT NULL,
    collect_request text,
    entry_request text,
    exit_request text,
    fare_hundredths bigint,
    CONSTRAINT status_is_known CHECK ((status = ANY (ARRAY['held'::text, 'paid'::text, 'collected'::text, 'entered'::text, 'exited'::text, 'cancelled'::text, 'expired'::text, 'refunded'::text, 'changed'::text]))),
    CONSTRAINT stops_are_in_order CHECK (((1 <= from_stop) AND (from_stop < to_stop) AND (to_stop <= 255)))
);
ALTER TABLE ONLY seatgrid.tickets REPLICA IDENTITY FULL;
-- Name: tickets_id_seq; Type: SEQUENCE; Schema: seatgrid; Owner: -
ALTER TABLE seatgrid.tickets ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME seatgrid.tickets_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    MAXVALUE 281474976710655
    CACHE 1
);
-- Name: timetables; Type: TABLE; Schema: seatgrid; Owner: -
CREATE TABLE seatgrid.timetables (
    version integer NOT NULL,
    first_day date NOT NULL,
    last_day date NOT NULL,
    days integer NOT NULL,
    imported_at timestamp with time zone DEFAULT now() NOT NULL,
    content bytea NOT NULL
);
-- Name: trips; Type: TABLE; Schema: seatgrid; Owner: -
CREATE TABLE seatgrid.trips (
    number integer NOT NULL,
    trip_id text NOT NULL
);
-- Data for Name: allocator_fence; Type: TABLE DATA; Schema: seatgrid; Owner: -
INSERT INTO seatgrid.allocator_fence VALUES
	(true, 1799078977546015);
-- Data for Name: allocator_lease; Type: TABLE DATA; Schema: seatgrid; Owner: -
INSERT INTO seatgrid.allocator_lease VALUES
	(true, 1799078977546015, '00bb08e511fd4a2a2e4a08a3aee3fb00', '2027-01-04 16:09:37.950903+00');
-- Data for Name: cancellations; Type: TABLE DATA; Schema: seatgrid; Owner: -
INSERT INTO seatgrid.cancellations VALUES
	(347831);
-- Data for Name: checkpoint_chunks; Type: TABLE DATA; Schema: seatgrid; Owner: -
INSERT INTO seatgrid.checkpoint_chunks VALUES
	(1, 0, 1, '\x010801000000b84e00001a43e46d'),
	(1, 1, 2, '\x010801000000b84e00001a43e46d'),
	(1, 2, 3, '\x010801000000b84e00001a43e46d'),
	(1, 3, 4, '\x010801000000b84e00001a43e46d'),
	(1, 4, 5, '\x010801000000b84e00001a43e46d'),
	(1, 5, 6, '\x010801000000b84e00001a43e46d'),
	(1, 6, 7, '\x010801000000b84e00001a43e46d'),
	(1, 7, 8, '\x010801000000b84e00001a43e46d'),
	(1, 8, 9, '\x010801000000b84e00001a43e46d'),
	(1, 9, 10, '\x010801000000b84e00001a43e46d'),
	(1, 10, 11, '\x010801000000b84e00001a43e46d'),
	(1, 11, 12, '\x010801000000b84e00001a43e46d'),
	(1, 12, 13, '\x010801000000b84e00001a43e46d'),
	(1, 13, 14, '\x010801000000b84e00001a43e46d'),
	(1, 14, 15, '\x010801000000b84e00001a43e46d'),
	(1, 15, 16, '\x010801000000b84e00001a43e46d'),
	(1, 16, 17, '\x010801000000b84e00001a43e46d'),
	(1, 17, 18, '\x010801000000b84e00001a43e46d'),
	(1, 18, 19, '\x010801000000b84e00001a43e46d'),
	(1, 19, 20, '\x010801000000b84e00001a43e46d'),
	(1, 20, 21, '\x010801000000b84e00001a43e46d'),
	(1, 21, 22, '\x010801000000b84e00001a43e46d'),
	(1, 22, 23, '\x010801000000b84e00001a43e46d'),
	(1, 23, 24, '\x010801000000b84e00001a43e46d'),
	(1, 24, 25, '\x010801000000b84e00001a43e46d'),
	(1, 25, 26, '\x010801000000b84e00001a43e46d'),
	(1, 26, 27, '\x010801000000b84e00001a43e46d'),
	(1, 27, 28, '\x010801000000b84e00001a43e46d'),
	(1, 28, 29, '\x010801000000b84e000005b64e02000003020c00b8633b92'),
	(1, 29, 30, '\x010801000000b84e00001a43e46d'),
	(1, 30, 31, '\x010801000000b84e00001a43e46d'),
	(1, 31, 32, '\x010801000000b84e00001a43e46d'),
	(1, 32, 33, '\x010801000000b84e00001a43e46d'),
	(1, 33, 34, '\x010801000000b84e00001a43e46d'),
	(1, 34, 35, '\x010801000000b84e00001a43e46d'),
	(1, 35, 36, '\x010801000000b84e00001a43e46d'),
	(1, 36, 37, '\x010801000000b84e00001a43e46d'),
	(1, 37, 38, '\x010801000000b84e00001a43e46d'),
	(1, 38, 39, '\x010801000000b84e00001a43e46d'),
	(1, 39, 40, '\x010801000000b84e00001a43e46d'),
	(1, 40, 41, '\x010801000000b84e00001a43e46d'),
	(1, 41, 42, '\x010801000000b84e00001a43e46d'),
	(1, 42, 43, '\x010801000000b84e00001a43e46d'),
	(1, 43, 44, '\x010801000000b84e00001a43e46d'),
	(1, 44, 45, '\x010801000000b84e00001a43e46d'),
	(1, 45, 46, '\x010801000000b84e00001a43e46d'),
	(1, 46, 47, '\x010801000000b84e00001a43e46d'),
	(1, 47, 48, '\x010801000000b84e00001a43e46d'),
	(1, 48, 49, '\x010801000000b84e00001a43e46d'),
	(1, 49, 50, '\x010801000000b84e00001a43e46d'),
	(1, 50, 51, '\x010801000000b84e00001a43e46d'),
	(1, 51, 52, '\x010801000000b84e00001a43e46d'),
	(1, 52, 53, '\x010801000000b84e00001a43e46d'),
	(1, 53, 54, '\x010801000000b84e00001a43e46d'),
	(1, 54, 55, '\x010801000000b84e00001a43e46d'),
	(1, 55, 56, '\x010801000000b84e00001a43e46d'),
	(1, 56, 57, '\x010801000000b84e00001a43e46d'),
	(1, 57, 58, '\x010801000000b84e00001a43e46d'),
	(1, 58, 59, '\x010801000000b84e00001a43e46d'),
	(1, 59, 60, '\x010801000000b84e00001a43e46d'),
	(1, 60, 61, '\x010801000000b84e00001a43e46d'),
	(1, 61, 62, '\x010801000000b84e00001a43e46d'),
	(1, 62, 63, '\x010801000000b84e00001a43e46d'),
	(1, 63, 64, '\x010801000000b84e00001a43e46d'),
	(1, 64, 65, '\x010801000000b84e00001a43e46d'),
	(1, 65, 66, '\x010801000000b84e00001a43e46d'),
	(1, 66, 67, '\x010801000000b84e00001a43e46d'),
	(1, 67, 68, '\x010801000000b84e00001a43e46d'),
	(1, 68, 69, '\x010801000000b84e00001a43e46d'),
	(1, 69, 70, '\x010801000000b84e0000012701b74e010000080001024b067ed74c2507e86edb98fa926b6e29'),
	(1, 70, 71, '\x010801000000b84e000005b74e02000003020c00f0b50566'),
	(1, 71, 72, '\x010801000000b84e00001a43e46d'),
	(1, 72, 73, '\x010801000000b84e00001a43e46d'),
	(1, 73, 74, '\x010801000000b84e00001a43e46d'),
	(1, 74, 75, '\x010801000000b84e00001a43e46d'),
	(1, 75, 76, '\x010801000000b84e00001a43e46d'),
	(1, 76, 77, '\x010801000000b84e00001a43e46d'),
	(1, 77, 78, '\x010801000000b84e00001a43e46d'),
	(1, 78, 79, '\x010801000000b84e00001a43e46d'),
	(1, 79, 80, '\x010801000000b84e00001a43e46d'),
	(1, 80, 81, '\x010801000000b84e00001a43e46d'),
	(1, 81, 82, '\x010801000000b84e00001a43e46d'),
	(1, 82, 83, '\x010801000000b84e00001a43e46d'),
	(1, 83, 84, '\x010801000000b84e00001a43e46d'),
	(1, 84, 85, '\x010801000000b84e00001a43e46d'),
	(1, 85, 86, '\x010801000000b84e00001a43e46d'),
	(1, 86, 87, '\x010801000000b84e00001a43e46d'),
	(1, 87, 88, '\x010801000000b84e00001a43e46d'),
	(1, 88, 89, '\x010801000000b84e00001a43e46d'),
	(1, 89, 90, '\x010801000000b84e00001a43e46d'),
	(1, 90, 91, '\x010801000000b84e00001a43e46d'),
	(1, 91, 92, '\x010801000000b84e00001a43e46d'),
	(1, 92, 93, '\x010801000000b84e00001a43e46d'),
	(1, 93, 94, '\x010801000000b84e00001a43e46d'),
	(1, 94, 95, '\x010801000000b84e00001a43e46d'),
	(1, 95, 96, '\x010801000000b84e00001a43e46d'),
	(1, 96, 97, '\x010801000000b84e00001a43e46d'),
	(1, 97, 98, '\x010801000000b84e00001a43e46d'),
	(1, 98, 99, '\x010801000000b84e00001a43e46d'),
	(1, 99, 100, '\x010801000000b84e00001a43e46d'),
	(1, 100, 101, '\x010801000000b84e00001a43e46d'),
	(1, 101, 102, '\x010801000000b84e00001a43e46d'),
	(1, 102, 103, '\x010801000000b84e00001a43e46d'),
	(1, 103, 104, '\x010801000000b84e00001a43e46d'),
	(1, 104, 105, '\x010801000000b84e00001a43e46d'),
	(1, 105, 106, '\x010801000000b84e000005b54e02000003020c00916f948b'),
	(1, 106, 107, '\x010801000000b84e00001a43e46d'),
	(1, 107, 108, '\x010801000000b84e00001a43e46d'),
	(1, 108, 109, '\x010801000000b84e00001a43e46d'),
	(1, 109, 110, '\x010801000000b84e00001a43e46d'),
	(1, 110, 111, '\x010801000000b84e00001a43e46d'),
	(1, 111, 112, '\x010801000000b84e00001a43e46d'),
	(1, 112, 113, '\x010801000000b84e00001a43e46d'),
	(1, 113, 114, '\x010801000000b84e00001a43e46d'),
	(1, 114, 115, '\x010801000000b84e00001a43e46d'),
	(1, 115, 116, '\x010801000000b84e00001a43e46d'),
	(1, 116, 117, '\x010801000000b84e00001a43e46d'),
	(1, 117, 118, '\x010801000000b84e00001a43e46d'),
	(1, 118, 119, '\x010801000000b84e00001a43e46d'),
	(1, 119, 120, '\x010801000000b84e00001a43e46d'),
	(1, 120, 121, '\x010801000000b84e00001a43e46d'),
	(1, 121, 122, '\x010801000000b84e00001a43e46d'),
	(1, 122, 123, '\x010801000000b84e000005b74e0100000304020014000122b74e0100000800010274820f52'),
	(1, 123, 124, '\x010801000000b84e00001a43e46d'),
	(1, 124, 125, '\x010801000000b84e00001a43e46d'),
	(1, 125, 126, '\x010801000000b84e00001a43e46d'),
	(1, 126, 127, '\x010801000000b84e00001a43e46d'),
	(1, 127, 128, '\x010801000000b84e00001a43e46d'),
	(1, 128, 129, '\x010801000000b84e00001a43e46d'),
	(1, 129, 130, '\x010801000000b84e00001a43e46d'),
	(1, 130, 131, '\x010801000000b84e00001a43e46d'),
	(1, 131, 132, '\x010801000000b84e00001a43e46d'),
	(1, 132, 133, '\x010801000000b84e00001a43e46d'),
	(1, 133, 134, '\x010801000000b84e00001a43e46d'),
	(1, 134, 135, '\x010801000000b84e00001a43e46d'),
	(1, 135, 136, '\x010801000000b84e00001a43e46d'),
	(1, 136, 137, '\x010801000000b84e000005b64e010000030402001400b522e86f'),
	(1, 137, 138, '\x010801000000b84e00001a43e46d'),
	(1, 138, 139, '\x010801000000b84e00001a43e46d'),
	(1, 139, 140, '\x010801000000b84e00001a43e46d'),
	(1, 140, 141, '\x010801000000b84e00001a43e46d'),
	(1, 141, 142, '\x010801000000b84e00001a43e46d'),
	(1, 142, 143, '\x010801000000b84e00001a43e46d'),
	(1, 143, 144, '\x010801000000b84e00001a43e46d'),
	(1, 144, 145, '\x010801000000b84e00001a43e46d'),
	(1, 145, 146, '\x010801000000b84e00001a43e46d'),
	(1, 146, 147, '\x010801000000b84e00001a43e46d'),
	(1, 147, 148, '\x010801000000b84e000005b84e010000030402001400ececc6be'),
	(1, 148, 149, '\x010801000000b84e00001a43e46d'),
	(1, 149, 150, '\x010801000000b84e00001a43e46d'),
	(1, 150, 151, '\x010801000000b84e00001a43e46d'),
	(1, 151, 152, '\x010801000000b84e00001a43e46d'),
	(1, 152, 153, '\x010801000000b84e00001a43e46d'),
	(1, 153, 154, '\x010801000000b84e00001a43e46d'),
	(1, 154, 155, '\x010801000000b84e00001a43e46d'),
	(1, 155, 156, '\x010801000000b84e00001a43e46d'),
	(1, 156, 157, '\x010801000000b84e00001a43e46d'),
	(1, 157, 158, '\x010801000000b84e00001a43e46d'),
	(1, 158, 159, '\x010801000000b84e00001a43e46d'),
	(1, 159, 160, '\x010801000000b84e00001a43e46d'),
	(1, 160, 161, '\x010801000000b84e00001a43e46d'),
	(1, 161, 162, '\x010801000000b84e00001a43e46d'),
	(1, 162, 163, '\x010801000000b84e00001a43e46d'),
	(1, 163, 164, '\x010801000000b84e00001a43e46d'),
	(1, 164, 165, '\x010801000000b84e00001a43e46d'),
	(1, 165, 166, '\x010801000000b84e00001a43e46d'),
	(1, 166, 167, '\x010801000000b84e00001a43e46d'),
	(1, 167, 168, '\x010801000000b84e00001a43e46d'),
	(1, 168, 169, '\x010801000000b84e00001a43e46d'),
	(1, 169, 170, '\x010801000000b84e00001a43e46d'),
	(1, 170, 171, '\x010801000000b84e00001a43e46d'),
	(1, 171, 172, '\x010801000000b84e00001a43e46d'),
	(1, 172, 173, '\x010801000000b84e00001a43e46d'),
	(1, 173, 174, '\x010801000000b84e00001a43e46d'),
	(1, 174, 175, '\x010801000000b84e00001a43e46d'),
	(1, 175, 176, '\x010801000000b84e00001a43e46d'),
	(1, 176, 177, '\x010801000000b84e00001a43e46d'),
	(1, 177, 178, '\x010801000000b84e00001a43e46d'),
	(1, 178, 179, '\x010801000000b84e00001a43e46d'),
	(1, 179, 180, '\x010801000000b84e00001a43e46d'),
	(1, 180, 181, '\x010801000000b84e00001a43e46d'),
	(1, 181, 182, '\x010801000000b84e00001a43e46d'),
	(1, 182, 183, '\x010801000000b84e00001a43e46d'),
	(1, 183, 184, '\x010801000000b84e00001a43e46d'),
	(1, 184, 185, '\x010801000000b84e00001a43e46d'),
	(1, 185, 186, '\x010801000000b84e00001a43e46d'),
	(1, 186, 187, '\x010801000000b84e00001a43e46d'),
	(1, 187, 188, '\x010801000000b84e00001a43e46d'),
	(1, 188, 189, '\x010801000000b84e00001a43e46d'),
	(1, 189, 190, '\x010801000000b84e00001a43e46d'),
	(1, 190, 191, '\x010801000000b84e00001a43e46d'),
	(1, 191, 192, '\x010801000000b84e00001a43e46d'),
	(1, 192, 193, '\x010801000000b84e00001a43e46d'),
	(1, 193, 194, '\x010801000000b84e00001a43e46d'),
	(1, 194, 195, '\x010801000000b84e00001a43e46d'),
	(1, 195, 196, '\x010801000000b84e00001a43e46d'),
	(1, 196, 197, '\x010801000000b84e00001a43e46d'),
	(1, 197, 198, '\x010801000000b84e00001a43e46d'),
	(1, 198, 199, '\x010801000000b84e00001a43e46d'),
	(1, 199, 200, '\x010801000000b84e00001a43e46d'),
	(1, 200, 201, '\x010801000000b84e00001a43e46d'),
	(1, 201, 202, '\x010801000000b84e00001a43e46d'),
	(1, 202, 203, '\x010801000000b84e00001a43e46d'),
	(1, 203, 204, '\x010801000000b84e00001a43e46d'),
	(1, 204, 205, '\x010801000000b84e00001a43e46d'),
	(1, 205, 206, '\x010801000000b84e00001a43e46d'),
	(1, 206, 207, '\x010801000000b84e000005b84e02000003020c007d891619'),
	(1, 207, 208, '\x010801000000b84e00001a43e46d'),
	(1, 208, 209, '\x010801000000b84e00001a43e46d'),
	(1, 209, 210, '\x010801000000b84e00001a43e46d'),
	(1, 210, 211, '\x010801000000b84e00001a43e46d'),
	(1, 211, 212, '\x010801000000b84e00001a43e46d'),
	(1, 212, 213, '\x010801000000b84e00001a43e46d'),
	(1, 213, 214, '\x010801000000b84e00001a43e46d'),
	(1, 214, 215, '\x010801000000b84e00001a43e46d'),
	(1, 215, 216, '\x010801000000b84e00001a43e46d'),
	(1, 216, 217, '\x010801000000b84e00001a43e46d'),
	(1, 217, 218, '\x010801000000b84e00001a43e46d'),
	(1, 218, 219, '\x010801000000b84e00001a43e46d'),
	(1, 219, 220, '\x010801000000b84e00001a43e46d'),
	(1, 220, 221, '\x010801000000b84e00001a43e46d'),
	(1, 221, 222, '\x010801000000b84e00001a43e46d'),
	(1, 222, 223, '\x010801000000b84e00001a43e46d'),
	(1, 223, 224, '\x010801000000b84e00001a43e46d'),
	(1, 224, 225, '\x010801000000b84e00001a43e46d'),
	(1, 225, 226, '\x010801000000b84e00001a43e46d'),
	(1, 226, 227, '\x010801000000b84e00001a43e46d'),
	(1, 227, 228, '\x010801000000b84e00001a43e46d'),
	(1, 228, 229, '\x010801000000b84e00001a43e46d'),
	(1, 229, 230, '\x010801000000b84e00001a43e46d'),
	(1, 230, 231, '\x010801000000b84e00001a43e46d'),
	(1, 231, 232, '\x010801000000b84e00001a43e46d'),
	(1, 232, 233, '\x010801000000b84e00001a43e46d'),
	(1, 233, 234, '\x010801000000b84e00001a43e46d'),
	(1, 234, 235, '\x010801000000b84e00001a43e46d'),
	(1, 235, 236, '\x010801000000b84e00001a43e46d'),
	(1, 236, 237, '\x010801000000b84e00001a43e46d'),
	(1, 237, 238, '\x010801000000b84e00001a43e46d'),
	(1, 238, 239, '\x010801000000b84e00001a43e46d'),
	(1, 239, 240, '\x010801000000b84e00001a43e46d'),
	(1, 240, 241, '\x010801000000b84e00001a43e46d'),
	(1, 241, 242, '\x010801000000b84e00001a43e46d'),
	(1, 242, 243, '\x010801000000b84e00001a43e46d'),
	(1, 243, 244, '\x010801000000b84e00001a43e46d'),
	(1, 244, 245, '\x010801000000b84e00001a43e46d'),
	(1, 245, 246, '\x010801000000b84e00001a43e46d'),
	(1, 246, 247, '\x010801000000b84e00001a43e46d'),
	(1, 247, 248, '\x010801000000b84e00001a43e46d'),
	(1, 248, 249, '\x010801000000b84e00001a43e46d'),
	(1, 249, 250, '\x010801000000b84e00001a43e46d'),
	(1, 250, 251, '\x010801000000b84e00001a43e46d'),
	(2, 0, 1, '\x010802000000b84e000073c4a0b6'),
	(2, 1, 2, '\x010802000000b84e000073c4a0b6'),
	(2, 2, 3, '\x010802000000b84e000073c4a0b6'),
	(2, 3, 4, '\x010802000000b84e000073c4a0b6'),
	(2, 4, 5, '\x010802000000b84e000073c4a0b6'),
	(2, 5, 6, '\x010802000000b84e000073c4a0b6'),
	(2, 6, 7, '\x010802000000b84e000073c4a0b6'),
	(2, 7, 8, '\x010802000000b84e000073c4a0b6'),
	(2, 8, 9, '\x010802000000b84e000073c4a0b6'),
	(2, 9, 10, '\x010802000000b84e000073c4a0b6'),
	(2, 10, 11, '\x010802000000b84e000073c4a0b6'),
	(2, 11, 12, '\x010802000000b84e000073c4a0b6'),
	(2, 12, 13, '\x010802000000b84e000073c4a0b6'),
	(2, 13, 14, '\x010802000000b84e000073c4a0b6'),
	(2, 14, 15, '\x010802000000b84e000073c4a0b6'),
	(2, 15, 16, '\x010802000000b84e000073c4a0b6'),
	(2, 16, 17, '\x010802000000b84e0000012706b74e01000013000203761e1d0e4741bd3bd9f8cf965b70c8c4'),
	(2, 17, 18, '\x010802000000b84e000073c4a0b6'),
	(2, 18, 19, '\x010802000000b84e000073c4a0b6'),
	(2, 19, 20, '\x010802000000b84e000073c4a0b6'),
	(2, 20, 21, '\x010802000000b84e000073c4a0b6'),
	(2, 21, 22, '\x010802000000b84e000073c4a0b6'),
	(2, 22, 23, '\x010802000000b84e000073c4a0b6'),
	(2, 23, 24, '\x010802000000b84e000073c4a0b6'),
	(2, 24, 25, '\x010802000000b84e000073c4a0b6'),
	(2, 25, 26, '\x010802000000b84e000073c4a0b6'),
	(2, 26, 27, '\x010802000000b84e000073c4a0b6'),
	(2, 27, 28, '\x010802000000b84e000073c4a0b6'),
	(2, 28, 29, '\x010802000000b84e000005b64e02000003020c000122b64e0200000000020395ab0362'),
	(2, 29, 30, '\x010802000000b84e000073c4a0b6'),
	(2, 30, 31, '\x010802000000b84e000073c4a0b6'),
	(2, 31, 32, '\x010802000000b84e000073c4a0b6'),
	(2, 32, 33, '\x010802000000b84e000073c4a0b6'),
	(2, 33, 34, '\x010802000000b84e000073c4a0b6'),
	(2, 34, 35, '\x010802000000b84e000073c4a0b6'),
	(2, 35, 36, '\x010802000000b84e000073c4a0b6'),
	(2, 36, 37, '\x010802000000b84e000073c4a0b6'),
	(2, 37, 38, '\x010802000000b84e000073c4a0b6'),
	(2, 38, 39, '\x010802000000b84e000073c4a0b6'),
	(2, 39, 40, '\x010802000000b84e000073c4a0b6'),
	(2, 40, 41, '\x010802000000b84e000073c4a0b6'),
	(2, 41, 42, '\x010802000000b84e000073c4a0b6'),
	(2, 42, 43, '\x010802000000b84e000073c4a0b6'),
	(2, 43, 44, '\x010802000000b84e000073c4a0b6'),
	(2, 44, 45, '\x010802000000b84e000073c4a0b6'),
	(2, 45, 46, '\x010802000000b84e000073c4a0b6'),
	(2, 46, 47, '\x010802000000b84e000073c4a0b6'),
	(2, 47, 48, '\x010802000000b84e000073c4a0b6'),
	(2, 48, 49, '\x010802000000b84e000073c4a0b6'),
	(2, 49, 50, '\x010802000000b84e000073c4a0b6'),
	(2, 50, 51, '\x010802000000b84e000073c4a0b6'),
	(2, 51, 52, '\x010802000000b84e000073c4a0b6'),
	(2, 52, 53, '\x010802000000b84e000073c4a0b6'),
	(2, 53, 54, '\x010802000000b84e000073c4a0b6'),
	(2, 54, 55, '\x010802000000b84e000073c4a0b6'),
	(2, 55, 56, '\x010802000000b84e000073c4a0b6'),
	(2, 56, 57, '\x010802000000b84e000073c4a0b6'),
	(2, 57, 58, '\x010802000000b84e000073c4a0b6'),
	(2, 58, 59, '\x010802000000b84e000073c4a0b6'),
	(2, 59, 60, '\x010802000000b84e000073c4a0b6'),
	(2, 60, 61, '\x010802000000b84e000073c4a0b6'),
	(2, 61, 62, '\x010802000000b84e000073c4a0b6'),
	(2, 62, 63, '\x010802000000b84e000073c4a0b6'),
	(2, 63, 64, '\x010802000000b84e000073c4a0b6'),
	(2, 64, 65, '\x010802000000b84e000073c4a0b6'),
	(2, 65, 66, '\x010802000000b84e000073c4a0b6'),
	(2, 66, 67, '\x010802000000b84e000073c4a0b6'),
	(2, 67, 68, '\x010802000000b84e000073c4a0b6'),
	(2, 68, 69, '\x010802000000b84e000073c4a0b6'),
	(2, 69, 70, '\x010802000000b84e0000012701b74e010000080001024b067ed74c2507e86edb98facf1a856f'),
	(2, 70, 71, '\x010802000000b84e000005b74e02000003020c008db3be77'),
	(2, 71, 72, '\x010802000000b84e000073c4a0b6'),
	(2, 72, 73, '\x010802000000b84e000073c4a0b6'),
	(2, 73, 74, '\x010802000000b84e000073c4a0b6'),
	(2, 74, 75, '\x010802000000b84e000073c4a0b6'),
	(2, 75, 76, '\x010802000000b84e000073c4a0b6'),
	(2, 76, 77, '\x010802000000b84e000073c4a0b6'),
	(2, 77, 78, '\x010802000000b84e000073c4a0b6'),
	(2, 78, 79, '\x010802000000b84e000073c4a0b6'),
	(2, 79, 80, '\x010802000000b84e000073c4a0b6'),
	(2, 80, 81, '\x010802000000b84e000073c4a0b6'),
	(2, 81, 82, '\x010802000000b84e000073c4a0b6'),
	(2, 82, 83, '\x010802000000b84e000073c4a0b6'),
	(2, 83, 84, '\x010802000000b84e000073c4a0b6'),
	(2, 84, 85, '\x010802000000b84e000073c4a0b6'),
	(2, 85, 86, '\x010802000000b84e000073c4a0b6'),
	(2, 86, 87, '\x010802000000b84e000073c4a0b6'),
	(2, 87, 88, '\x010802000000b84e000073c4a0b6'),
	(2, 88, 89, '\x010802000000b84e000073c4a0b6'),
	(2, 89, 90, '\x010802000000b84e000073c4a0b6'),
	(2, 90, 91, '\x010802000000b84e000073c4a0b6'),
	(2, 91, 92, '\x010802000000b84e000073c4a0b6'),
	(2, 92, 93, '\x010802000000b84e000073c4a0b6'),
	(2, 93, 94, '\x010802000000b84e000073c4a0b6'),
	(2, 94, 95, '\x010802000000b84e000073c4a0b6'),
	(2, 95, 96, '\x010802000000b84e000073c4a0b6'),
	(2, 96, 97, '\x010802000000b84e000073c4a0b6'),
	(2, 97, 98, '\x010802000000b84e000073c4a0b6'),
	(2, 98, 99, '\x010802000000b84e000073c4a0b6'),
	(2, 99, 100, '\x010802000000b84e000073c4a0b6'),
	(2, 100, 101, '\x010802000000b84e000073c4a0b6'),
	(2, 101, 102, '\x010802000000b84e000073c4a0b6'),
	(2, 102, 103, '\x010802000000b84e000073c4a0b6'),
	(2, 103, 104, '\x010802000000b84e000073c4a0b6'),
	(2, 104, 105, '\x010802000000b84e000073c4a0b6'),
	(2, 105, 106, '\x010802000000b84e000005b54e02000003020c00013703b64e010000130001032ffd19e172bb4ae7a180450c638228fe'),
	(2, 106, 107, '\x010802000000b84e000073c4a0b6'),
	(2, 107, 108, '\x010802000000b84e000073c4a0b6'),
	(2, 108, 109, '\x010802000000b84e000073c4a0b6'),
	(2, 109, 110, '\x010802000000b84e000073c4a0b6'),
	(2, 110, 111, '\x010802000000b84e000073c4a0b6'),
	(2, 111, 112, '\x010802000000b84e000073c4a0b6'),
	(2, 112, 113, '\x010802000000b84e000073c4a0b6'),
	(2, 113, 114, '\x010802000000b84e000073c4a0b6'),
	(2, 114, 115, '\x010802000000b84e000073c4a0b6'),
	(2, 115, 116, '\x010802000000b84e000073c4a0b6'),
	(2, 116, 117, '\x010802000000b84e000073c4a0b6'),
	(2, 117, 118, '\x010802000000b84e000073c4a0b6'),
	(2, 118, 119, '\x010802000000b84e000073c4a0b6'),
	(2, 119, 120, '\x010802000000b84e000073c4a0b6'),
	(2, 120, 121, '\x010802000000b84e000073c4a0b6'),
	(2, 121, 122, '\x010802000000b84e000073c4a0b6'),
	(2, 122, 123, '\x010802000000b84e000005b74e0100000304020014000122b74e010000080001020122b74e010000130002035560ab3a'),
	(2, 123, 124, '\x010802000000b84e000073c4a0b6'),
	(2, 124, 125, '\x010802000000b84e000073c4a0b6'),
	(2, 125, 126, '\x010802000000b84e000073c4a0b6'),
	(2, 126, 127, '\x010802000000b84e000073c4a0b6'),
	(2, 127, 128, '\x010802000000b84e000073c4a0b6'),
	(2, 128, 129, '\x010802000000b84e000073c4a0b6'),
	(2, 129, 130, '\x010802000000b84e000073c4a0b6'),
	(2, 130, 131, '\x010802000000b84e000073c4a0b6'),
	(2, 131, 132, '\x010802000000b84e000073c4a0b6'),
	(2, 132, 133, '\x010802000000b84e000073c4a0b6'),
	(2, 133, 134, '\x010802000000b84e000073c4a0b6'),
	(2, 134, 135, '\x010802000000b84e000073c4a0b6'),
	(2, 135, 136, '\x010802000000b84e000073c4a0b6'),
	(2, 136, 137, '\x010802000000b84e000005b64e0100000304020014000122b64e010000120001030132b64e010000130001030142b64e010000140001030152b64e01000015000103881c06b2'),
	(2, 137, 138, '\x010802000000b84e000073c4a0b6'),
	(2, 138, 139, '\x010802000000b84e000073c4a0b6'),
	(2, 139, 140, '\x010802000000b84e000073c4a0b6'),
	(2, 140, 141, '\x010802000000b84e000073c4a0b6'),
	(2, 141, 142, '\x010802000000b84e000073c4a0b6'),
	(2, 142, 143, '\x010802000000b84e000073c4a0b6'),
	(2, 143, 144, '\x010802000000b84e000073c4a0b6'),
	(2, 144, 145, '\x010802000000b84e000073c4a0b6'),
	(2, 145, 146, '\x010802000000b84e000073c4a0b6'),
	(2, 146, 147, '\x010802000000b84e000073c4a0b6'),
	(2, 147, 148, '\x010802000000b84e000005b84e0100000304020014002bf402e7'),
	(2, 148, 149, '\x010802000000b84e000073c4a0b6'),
	(2, 149, 150, '\x010802000000b84e000073c4a0b6'),
	(2, 150, 151, '\x010802000000b84e000073c4a0b6'),
	(2, 151, 152, '\x010802000000b84e0000015705b64e01000015000103967d445f48a57680ddb4c4bca19beacc'),
	(2, 152, 153, '\x010802000000b84e000073c4a0b6'),
	(2, 153, 154, '\x010802000000b84e000073c4a0b6'),
	(2, 154, 155, '\x010802000000b84e000073c4a0b6'),
	(2, 155, 156, '\x010802000000b84e000073c4a0b6'),
	(2, 156, 157, '\x010802000000b84e000073c4a0b6'),
	(2, 157, 158, '\x010802000000b84e000073c4a0b6'),
	(2, 158, 159, '\x010802000000b84e000073c4a0b6'),
	(2, 159, 160, '\x010802000000b84e000073c4a0b6'),
	(2, 160, 161, '\x010802000000b84e000073c4a0b6'),
	(2, 161, 162, '\x010802000000b84e000073c4a0b6'),
	(2, 162, 163, '\x010802000000b84e000073c4a0b6'),
	(2, 163, 164, '\x010802000000b84e000073c4a0b6'),
	(2, 164, 165, '\x010802000000b84e000073c4a0b6'),
	(2, 165, 166, '\x010802000000b84e000073c4a0b6'),
	(2, 166, 167, '\x010802000000b84e000073c4a0b6'),
	(2, 167, 168, '\x010802000000b84e000073c4a0b6'),
	(2, 168, 169, '\x010802000000b84e000073c4a0b6'),
	(2, 169, 170, '\x010802000000b84e000073c4a0b6'),
	(2, 170, 171, '\x010802000000b84e000073c4a0b6'),
	(2, 171, 172, '\x010802000000b84e000073c4a0b6'),
	(2, 172, 173, '\x010802000000b84e000073c4a0b6'),
	(2, 173, 174, '\x010802000000b84e000073c4a0b6'),
	(2, 174, 175, '\x010802000000b84e000073c4a0b6'),
	(2, 175, 176, '\x010802000000b84e000073c4a0b6'),
	(2, 176, 177, '\x010802000000b84e000073c4a0b6'),
	(2, 177, 178, '\x010802000000b84e000073c4a0b6'),
	(2, 178, 179, '\x010802000000b84e000073c4a0b6'),
	(2, 179, 180, '\x010802000000b84e000073c4a0b6'),
	(2, 180, 181, '\x010802000000b84e000073c4a0b6'),
	(2, 181, 182, '\x010802000000b84e000073c4a0b6'),
	(2, 182, 183, '\x010802000000b84e000073c4a0b6'),
	(2, 183, 184, '\x010802000000b84e000073c4a0b6'),
	(2, 184, 185, '\x010802000000b84e000073c4a0b6'),
	(2, 185, 186, '\x010802000000b84e000073c4a0b6'),
	(2, 186, 187, '\x010802000000b84e000073c4a0b6'),
	(2, 187, 188, '\x010802000000b84e000073c4a0b6'),
	(2, 188, 189, '\x010802000000b84e000073c4a0b6'),
	(2, 189, 190, '\x010802000000b84e000073c4a0b6'),
	(2, 190, 191, '\x010802000000b84e000073c4a0b6'),
	(2, 191, 192, '\x010802000000b84e000073c4a0b6'),
	(2, 192, 193, '\x010802000000b84e000073c4a0b6'),
	(2, 193, 194, '\x010802000000b84e000073c4a0b6'),
	(2, 194, 195, '\x010802000000b84e000073c4a0b6'),
	(2, 195, 196, '\x010802000000b84e000073c4a0b6'),
	(2, 196, 197, '\x010802000000b84e000073c4a0b6'),
	(2, 197, 198, '\x010802000000b84e000073c4a0b6'),
	(2, 198, 199, '\x010802000000b84e000073c4a0b6'),
	(2, 199, 200, '\x010802000000b84e000073c4a0b6'),
	(2, 200, 201, '\x010802000000b84e000073c4a0b6'),
	(2, 201, 202, '\x010802000000b84e000073c4a0b6'),
	(2, 202, 203, '\x010802000000b84e0000014704b64e0100001400010326476fb057fbbfc1a79ae8cb74b276e9'),
	(2, 203, 204, '\x010802000000b84e000073c4a0b6'),
	(2, 204, 205, '\x010802000000b84e000073c4a0b6'),
	(2, 205, 206, '\x010802000000b84e000073c4a0b6'),
	(2, 206, 207, '\x010802000000b84e000005b84e02000003020c00008fad08'),
	(2, 207, 208, '\x010802000000b84e000073c4a0b6'),
	(2, 208, 209, '\x010802000000b84e000073c4a0b6'),
	(2, 209, 210, '\x010802000000b84e000073c4a0b6'),
	(2, 210, 211, '\x010802000000b84e0000012702b64e0100001200010382c9cfbc90796dfb062e1ef966e1cb6e'),
	(2, 211, 212, '\x010802000000b84e000073c4a0b6'),
	(2, 212, 213, '\x010802000000b84e000073c4a0b6'),
	(2, 213, 214, '\x010802000000b84e000073c4a0b6'),
	(2, 214, 215, '\x010802000000b84e000073c4a0b6'),
	(2, 215, 216, '\x010802000000b84e000073c4a0b6'),
	(2, 216, 217, '\x010802000000b84e000073c4a0b6'),
	(2, 217, 218, '\x010802000000b84e000073c4a0b6'),
	(2, 218, 219, '\x010802000000b84e000073c4a0b6'),
	(2, 219, 220, '\x010802000000b84e000073c4a0b6'),
	(2, 220, 221, '\x010802000000b84e000073c4a0b6'),
	(2, 221, 222, '\x010802000000b84e000073c4a0b6'),
	(2, 222, 223, '\x010802000000b84e000073c4a0b6'),
	(2, 223, 224, '\x010802000000b84e000073c4a0b6'),
	(2, 224, 225, '\x010802000000b84e000073c4a0b6'),
	(2, 225, 226, '\x010802000000b84e000073c4a0b6'),
	(2, 226, 227, '\x010802000000b84e000073c4a0b6'),
	(2, 227, 228, '\x010802000000b84e000073c4a0b6'),
	(2, 228, 229, '\x010802000000b84e000073c4a0b6'),
	(2, 229, 230, '\x010802000000b84e000073c4a0b6'),
	(2, 230, 231, '\x010802000000b84e000073c4a0b6'),
	(2, 231, 232, '\x010802000000b84e000073c4a0b6'),
	(2, 232, 233, '\x010802000000b84e000073c4a0b6'),
	(2, 233, 234, '\x010802000000b84e000073c4a0b6'),
	(2, 234, 235, '\x010802000000b84e000073c4a0b6'),
	(2, 235, 236, '\x010802000000b84e000073c4a0b6'),
	(2, 236, 237, '\x010802000000b84e000073c4a0b6'),
	(2, 237, 238, '\x010802000000b84e000073c4a0b6'),
	(2, 238, 239, '\x010802000000b84e000073c4a0b6'),
	(2, 239, 240, '\x010802000000b84e000073c4a0b6'),
	(2, 240, 241, '\x010802000000b84e000073c4a0b6'),
	(2, 241, 242, '\x010802000000b84e000073c4a0b6'),
	(2, 242, 243, '\x010802000000b84e000073c4a0b6'),
	(2, 243, 244, '\x010802000000b84e000073c4a0b6'),
	(2, 244, 245, '\x010802000000b84e0000012708b64e020000000002030ceec1e7548473ba9719cd7fb6b749f6'),
	(2, 245, 246, '\x010802000000b84e000073c4a0b6'),
	(2, 246, 247, '\x010802000000b84e000073c4a0b6'),
	(2, 247, 248, '\x010802000000b84e000073c4a0b6'),
	(2, 248, 249, '\x010802000000b84e000073c4a0b6'),
	(2, 249, 250, '\x010802000000b84e000073c4a0b6'),
	(2, 250, 251, '\x010802000000b84e000073c4a0b6');
-- Data for Name: checkpoints; Type: TABLE DATA; Schema: seatgrid; Owner: -
INSERT INTO seatgrid.checkpoints OVERRIDING SYSTEM VALUE VALUES
	(1, '2027-01-04 16:09:34.021842+00', 1799078973990631, 31902288, 1740934200, true, false),
	(2, '2027-01-04 16:09:34.938913+00', 1799078974860234, 32095048, 1740934201, false, false);
-- Data for Name: cluster; Type: TABLE DATA; Schema: seatgrid; Owner: -
INSERT INTO seatgrid.cluster VALUES
	(true, '\xa67c5100f44066fe0729ee29f9a988032d0de1b562a57e9ce7282ad599c20ab3', '{127.0.0.1:12665/source1,127.0.0.1:12665/source2}');
-- Data for Name: coaches; Type: TABLE DATA; Schema: seatgrid; Owner: -
INSERT INTO seatgrid.coaches VALUES
	(-4237735485074850469, 1, 'business', 2, 0),
	(-4237735485074850469, 2, 'second', 10, 2),
	(-4237735485074850469, 3, 'second', 10, 12),
	(76575927557597015, 1, 'hard_sleeper', 12, 0);
-- Data for Name: edition; Type: TABLE DATA; Schema: seatgrid; Owner: -
INSERT INTO seatgrid.edition VALUES
	(true, 2, '2025-03-05');
-- Data for Name: journal; Type: TABLE DATA; Schema: seatgrid; Owner: -
INSERT INTO seatgrid.journal VALUES
	(1799078973990631, 31902288, 0, '\x01e7cdabb98b889903d0949b0f00000000d47dac9e'),
	(1799078974387186, 32050664, 0, '\x01e7cdabb98b889903d0949b0f008b9a18988709009bdf0898a7050000fcb50280fe020000c1af06a80a00009ecd01f00d0000d074f0150060011702b64e0100001200010382c9cfbc90796dfb062e1ef9011703b64e010000130001032ffd19e172bb4ae7a180450c011704b64e0100001400010326476fb057fbbfc1a79ae8cb011705b64e01000015000103967d445f48a57680ddb4c4bc9e7ac8010000e63fc80100009547a0190064021702b64e0100001200010382c9cfbc90796dfb062e1ef920021703b64e010000130001032ffd19e172bb4ae7a180450c20021704b64e0100001400010326476fb057fbbfc1a79ae8cb20021705b64e01000015000103967d445f48a57680ddb4c4bc20890ec8010000854ae0040019022703b64e010000130001032ffd19e172bb4ae7a180450c30cb05c8010000d105c8010000ab4390030000d032e0040019022704b64e0100001400010326476fb057fbbfc1a79ae8cb40f603c8010000ec06c8010000a52e90030000a607d239'),
	(1799078974488517, 32063056, 0, '\x01f2e7c3b98b889903e89ba40f00d39706e86000f926e0040019022705b64e01000015000103967d445f48a57680ddb4c4bc409b04c8010000a107c8010000b03d98080000a47ce0040019024705b64e01000015000103967d445f48a57680ddb4c4bc509f04c8010000949701880d0000979003b03d00003dfc2070'),
	(1799078974592338, 32080912, 0, '\x01c5ffc9b98b889903d0fca40f008dab06c08b0100e456a00e0018011706b74e01000013000203761e1d0e4741bd3bd9f8cf96af6180130019021706b74e01000013000203761e1d0e4741bd3bd9f8cf9620fa10d00500008b3bd8040000d95da8180000f921c00c0000bd30c8010000bf38c80a0018011707b74e0100001400010300a568d741a274438b3df2dafd9901880e0000d719a00f0019021707b74e0100001400010300a568d741a274438b3df2da60d38a01d81100001de1c990'),
	(1799078974679239, 32088952, 0, '\x01d2aad0b98b8899039088a60f00f5a605e83e00e633d8060000963988080000b73bb80b0018011708b64e020000000002030ceec1e7548473ba9719cd7fce2f80030000de1ff0080019021708b64e020000000002030ceec1e7548473ba9719cd7f209424c8010000828b0398170000062d570a'),
	(1799078974860234, 32095048, 0, '\x01c7d1d5b98b889903f8c6a60f0083860bd02f00c69404d8080000adb905f02100090802000000b84e0000b662f8010000da5590030000c3bb9231'),
	(1799078975761403, 32166312, 0, '\x01cad7e0b98b889903c8f6a60f00b18037e0ac0400d8b005e80a00009fef06c895040000d8b205c8010000b8c90c9003000081b90cc8040000a9ab0c9003000044435058'),
	(1799078976775434, 32237872, 0, '\x01fbd797ba8b889903a8a3ab0f008ff23d88af0400a1a40c800a0000ccab0ca09d040000f5a80c900300008abf0c90030000a3ba0cc8010000bb0a5e91'),
	(1799078977117862, 32266504, 0, '\x018acad5ba8b889903b0d2af0f009cf314d8df0100afa10cf80a0000e1b20290030000c02090080000d322c80e0030011709b74e01000000000103720af821f6be8b5a08b6424401170ab74e01000001000103308779cad2fa9881389b2c46e509c8010000d70ef00d0032021709b74e01000000000103720af821f6be8b5a08b642442002170ab74e01000001000103308779cad2fa9881389b2c4620f408c8010000c02ac8010000a15aa0180000af38c80e0000f149f8160000bc0ec8010000b716c80a001801170bb74e010000140001034258137590e7453c6cee8950b46af0160000aa0ed8040000d56cd8150000cf2d900e0000c0118009001801170cb64e01000002000103b02657f28091bc163554a214a25bb8110000f10ed80400008dee6807'),
	(1799078977910163, 32292328, 0, '\x01a6bdeaba8b88990388b2b10f00edad30e0c90100db44f8050000f90dc8010000a49301a00600008826e0010000bd2290030000f42490030000963590030000dc1dd8040000c417c80100008e42900300008b3a90030000fd25d80400009e14c8010000ef3490030000be2d90030000d14290030000881290030000cd31d8040000e11290030000da2490030000fe20c8010000e62190030000bb22900300009e1ef0040000d02290030000a920c80100009a26d8040000e88e0190030000ce5dd8040000932390030000810ec8010000f734c80100009b0d90030000c7a914980f0000e2e805c0060000f4bb06c81700008e06c80100008709d8040000af9001a814001801170db84e0100001300010334dddd6d67a5f4de0f8962a5879d01900f0000ea0fd8040000c6b201e803001801270eb84e0100000b000102e5027736da1d94fed16de53d1fdbcccf');
-- Data for Name: keys; Type: TABLE DATA; Schema: seatgrid; Owner: -
INSERT INTO seatgrid.keys VALUES
	('\x57b42cf36573c64a1912e8835cff451b77c8e7a69535dea7bfb4fe1de2fc3503', 'gate', 'gate', '2027-01-04 16:09:33.289434+00', NULL),
	('\xc7408328cae3e59d3dab2d8f7d9204c8b05ca43a928490a76579b5bc300a4d4a', 'sales', 'sales', '2027-01-04 16:09:33.398932+00', NULL),
	('\xce5947b5fecdd862d02f8920a155c406097f8e5e1a136b3adc0de517f7e038c3', 'ops', 'ops', '2027-01-04 16:09:33.50872+00', NULL),
	('\x53761f7a30d8116d3ebcb14bc5dd7651a27cbb526b2f6d29674ff211f90f057e', 'revoked', 'ops', '2027-01-04 16:09:33.57915+00', '2027-01-04 16:09:33.659263+00');
-- Data for Name: listener; Type: TABLE DATA; Schema: seatgrid; Owner: -
INSERT INTO seatgrid.listener VALUES
	(true, 2, '127.0.0.1:29855', '', 'system 7726985346044767784, timeline 1, capture c2402ce2456a494e');
-- Data for Name: migrations; Type: TABLE DATA; Schema: seatgrid; Owner: -
INSERT INTO seatgrid.migrations VALUES
	(1, 0, true, '2027-01-04 16:09:32.780507'),
	(2, 1, true, '2027-01-04 16:09:32.784785'),
	(3, 2, true, '2027-01-04 16:09:32.802913'),
	(4, 3, true, '2027-01-04 16:09:32.8095');
-- Data for Name: nodes; Type: TABLE DATA; Schema: seatgrid; Owner: -
-- Data for Name: order_counter; Type: TABLE DATA; Schema: seatgrid; Owner: -
INSERT INTO seatgrid.order_counter VALUES
	(true, 1799078977827468);
-- Data for Name: order_events; Type: TABLE DATA; Schema: seatgrid; Owner: -
-- Data for Name: orders; Type: TABLE DATA; Schema: seatgrid; Owner: -
INSERT INTO seatgrid.orders VALUES
	('000f056e-5be8-8be4-f210-e8c29bc56000', 1799078974286883, 85686, 1, 8248070084804129609, '2027-01-04 16:09:34.286882+00', NULL, false, true, 'paid', '', '{"legs":[{"run":85686,"from":1,"to":3,"class":"second","stations":1640771279}]}', '\x82c9cfbc90796dfb062e1ef92ffd19e172bb4ae7a180450c26476fb057fbbfc1a79ae8cb967d445f48a57680ddb4c4bc', '{passport,EX0000001,"Passenger 1",passport,EX0000002,"Passenger 2",passport,EX0000003,"Passenger 3",passport,EX0000004,"Passenger 4"}', '{2,3,4,5}'),
	('00f3aa5b-b067-9998-c9bf-345ed52a7511', 1799078974478763, 85687, 1, -4157996661763424586, '2027-01-04 16:09:34.478762+00', NULL, true, true, 'paid', '', '{"legs":[{"run":85687,"from":2,"to":3,"class":"second","stations":1670025366}],"replaces":281474976710658}', '\x761e1d0e4741bd3bd9f8cf96', '{passport,EX0000006,"Passenger 6"}', '{6}'),
	('0085439b-d5e8-415a-9f7a-e3fd2aa28701', 1799078974526558, 85687, 2, -5814264531018213466, '2027-01-04 16:09:34.526557+00', NULL, true, true, 'cancelled', '', '{"legs":[{"run":85687,"from":1,"to":3,"class":"second","stations":1640771279}]}', '\x00a568d741a274438b3df2da', '{passport,EX0000007,"Passenger 7"}', '{7}'),
	('0085439b-d5e8-415a-9f7a-e3fd2aa28700', 1799078974525498, 0, 1, -5814264531018213466, '2027-01-04 16:09:34.525497+00', NULL, false, true, 'cancelled', '', '{"legs":[{"run":85687,"from":1,"to":3,"class":"second","stations":1640771279},{"run":282295,"source":1,"from":1,"to":2,"class":"second","stations":4230770434}]}', '\x00a568d741a274438b3df2da', '{passport,EX0000007,"Passenger 7"}', '{}'),
	('0037fc17-8893-7116-6d6f-0b4537815b00', 1799078974603211, 151222, 1, 5043495531718265836, '2027-01-04 16:09:34.60321+00', NULL, false, true, 'paid', '', '{"legs":[{"run":151222,"from":2,"to":3,"class":"hard_sleeper","stations":4260234549}]}', '\x0ceec1e7548473ba9719cd7f', '{passport,EX0000008,"Passenger 8"}', '{8}'),
	('005d5c50-faaa-9b2a-5bd0-ed5258b39d00', 1799078977016071, 85687, 3, 7871103156112687949, '2027-01-04 16:09:37.01607+00', NULL, false, true, 'paid', '', '{"legs":[{"run":85687,"from":1,"to":3,"class":"business","stations":1640771279}]}', '\x720af821f6be8b5a08b64244308779cad2fa9881389b2c46', '{passport,EX0000012,"Passenger 12",passport,EX0000013,"Passenger 13"}', '{9,10}'),
	('0055d724-dfc9-64be-0e2e-210e29964f00', 1799078977035460, 85687, 4, -8842142433384313311, '2027-01-04 16:09:37.035459+00', NULL, false, true, 'waitlisted', '', '{"legs":[{"run":85687,"from":1,"to":3,"class":"business","stations":1640771279}],"waitlist":true}', '\xf2d98128bce3cad862088b3f', '{passport,EX0000014,"Passenger 14"}', '{}'),
	('004a0880-ef14-a313-16d5-2f299fae5a01', 1799078977059272, 85687, 5, -3110127632935519139, '2027-01-04 16:09:37.059271+00', NULL, true, true, 'held', '', '{"legs":[{"run":85687,"from":1,"to":3,"class":"second","stations":1640771279}]}', '\x4258137590e7453c6cee8950', '{passport,EX0000016,"Passenger 16"}', '{11}'),
	('004a0880-ef14-a313-16d5-2f299fae5a00', 1799078977056529, 0, 2, -3110127632935519139, '2027-01-04 16:09:37.056528+00', '2126-12-11 16:09:37.07534+00', false, true, 'held', '', '{"legs":[{"run":85687,"from":1,"to":3,"class":"second","stations":1640771279},{"run":282295,"source":1,"from":1,"to":2,"class":"second","stations":4230770434}]}', '\x4258137590e7453c6cee8950', '{passport,EX0000016,"Passenger 16"}', '{}'),
	('00ea2a70-6ea6-2981-e488-a3a25f5b6401', 1799078977089013, 85686, 2, -1101333117299774974, '2027-01-04 16:09:37.089012+00', NULL, true, true, 'held', '', '{"legs":[{"run":85686,"from":1,"to":3,"class":"second","stations":1640771279}]}', '\xb02657f28091bc163554a214', '{passport,EX0000017,"Passenger 17"}', '{12}'),
	('00ea2a70-6ea6-2981-e488-a3a25f5b6400', 1799078977086452, 0, 3, -1101333117299774974, '2027-01-04 16:09:37.086451+00', '2126-12-11 16:09:37.10591+00', false, true, 'held', '', '{"legs":[{"run":85686,"from":1,"to":3,"class":"second","stations":1640771279},{"run":282294,"source":1,"from":1,"to":2,"class":"second","stations":4230770434}]}', '\xb02657f28091bc163554a214', '{passport,EX0000017,"Passenger 17"}', '{}'),
	('0029c835-e898-c3d4-158c-a931f473fe01', 1799078977827468, 85688, 1, -1522199015599666266, '2027-01-04 16:09:37.827467+00', NULL, true, true, 'held', '', '{"legs":[{"run":85688,"from":1,"to":3,"class":"second","stations":1640771279}]}', '\x34dddd6d67a5f4de0f8962a5', '{passport,EX0000018,"Passenger 18"}', '{13}'),
	('0029c835-e898-c3d4-158c-a931f473fe00', 1799078977823391, 0, 4, -1522199015599666266, '2027-01-04 16:09:37.82339+00', '2027-01-04 16:09:40.868868+00', false, true, 'held', '', '{"legs":[{"run":85688,"from":1,"to":3,"class":"second","stations":1640771279},{"run":282296,"source":1,"from":1,"to":2,"class":"second","stations":4230770434}]}', '\x34dddd6d67a5f4de0f8962a5', '{passport,EX0000018,"Passenger 18"}', '{}');
-- Data for Name: orders_in; Type: TABLE DATA; Schema: seatgrid; Owner: -
INSERT INTO seatgrid.orders_in VALUES
	(151222, 1),
	(85687, 5),
	(85686, 2),
	(0, 4),
	(85688, 1);
-- Data for Name: orders_out; Type: TABLE DATA; Schema: seatgrid; Owner: -
INSERT INTO seatgrid.orders_out VALUES
	(151222, 1),
	(85687, 5),
	(85686, 2),
	(85688, 1),
	(0, 4);
-- Data for Name: runs; Type: TABLE DATA; Schema: seatgrid; Owner: -
INSERT INTO seatgrid.runs VALUES
	(85686, 8684198633765482737, -4237735485074850469, '2025-03-03', 3, false, 'morning', 'open', '{2,20}'),
	(85687, 8684198633765482737, -4237735485074850469, '2025-03-04', 3, false, 'morning', 'open', '{2,20}'),
	(85688, 8684198633765482737, -4237735485074850469, '2025-03-05', 3, false, 'morning', 'open', '{2,20}'),
	(151221, -9161681492374406181, 76575927557597015, '2025-03-02', 3, false, 'night', 'open', '{12}'),
	(151222, -9161681492374406181, 76575927557597015, '2025-03-03', 3, false, 'night', 'open', '{12}'),
	(151223, -9161681492374406181, 76575927557597015, '2025-03-04', 3, false, 'night', 'open', '{12}'),
	(151224, -9161681492374406181, 76575927557597015, '2025-03-05', 3, false, 'night', 'open', '{12}');
-- Data for Name: shapes; Type: TABLE DATA; Schema: seatgrid; Owner: -
INSERT INTO seatgrid.shapes VALUES
	(8684198633765482737, '{A,B,C}'),
	(-9161681492374406181, '{A,B,D}');
-- Data for Name: source; Type: TABLE DATA; Schema: seatgrid; Owner: -
INSERT INTO seatgrid.source VALUES
	(true, '4oysoiccp7ko', 0);
-- Data for Name: tickets; Type: TABLE DATA; Schema: seatgrid; Owner: -
INSERT INTO seatgrid.tickets VALUES
	(1, 85687, '2025-03-04', 8, 2, 7, 1, 2, 'morning', 'second', 'paid', 'passport', 'EX0000009', 'Passenger 9', NULL, NULL, NULL, 4550),
	(2, 85686, '2025-03-03', 18, 3, 7, 1, 3, 'morning', 'second', 'paid', 'passport', 'EX0000001', 'Passenger 1', NULL, NULL, NULL, 9950),
	(3, 85686, '2025-03-03', 19, 3, 8, 1, 3, 'morning', 'second', 'collected', 'passport', 'EX0000002', 'Passenger 2', NULL, NULL, NULL, 9950),
	(4, 85686, '2025-03-03', 20, 3, 9, 1, 3, 'morning', 'second', 'entered', 'passport', 'EX0000003', 'Passenger 3', NULL, NULL, NULL, 9950),
	(5, 85686, '2025-03-03', 21, 3, 10, 1, 3, 'morning', 'second', 'exited', 'passport', 'EX0000004', 'Passenger 4', NULL, NULL, NULL, 9950),
	(6, 85687, '2025-03-04', 19, 3, 8, 2, 3, 'morning', 'second', 'paid', 'passport', 'EX0000006', 'Passenger 6', NULL, NULL, NULL, 5000),
	(7, 85687, '2025-03-04', 20, 3, 9, 1, 3, 'morning', 'second', 'cancelled', 'passport', 'EX0000007', 'Passenger 7', NULL, NULL, NULL, 9950),
	(8, 151222, '2025-03-03', 0, 1, 1, 2, 3, 'night', 'hard_sleeper', 'paid', 'passport', 'EX0000008', 'Passenger 8', NULL, NULL, NULL, 5550),
	(9, 85687, '2025-03-04', 0, 1, 1, 1, 3, 'morning', 'business', 'paid', 'passport', 'EX0000012', 'Passenger 12', NULL, NULL, NULL, 33000),
	(10, 85687, '2025-03-04', 1, 1, 2, 1, 3, 'morning', 'business', 'paid', 'passport', 'EX0000013', 'Passenger 13', NULL, NULL, NULL, 33000),
	(11, 85687, '2025-03-04', 20, 3, 9, 1, 3, 'morning', 'second', 'held', 'passport', 'EX0000016', 'Passenger 16', NULL, NULL, NULL, 9950),
	(12, 85686, '2025-03-03', 2, 2, 1, 1, 3, 'morning', 'second', 'held', 'passport', 'EX0000017', 'Passenger 17', NULL, NULL, NULL, 9950),
	(13, 85688, '2025-03-05', 19, 3, 8, 1, 3, 'morning', 'second', 'held', 'passport', 'EX0000018', 'Passenger 18', NULL, NULL, NULL, 9950),
	(14, 85688, '2025-03-05', 11, 2, 10, 1, 2, 'morning', 'second', 'paid', 'passport', 'EX0000019', 'Passenger 19', NULL, NULL, NULL, 4550);
-- Data for Name: timetables; Type: TABLE DATA; Schema: seatgrid; Owner: -
INSERT INTO seatgrid.timetables VALUES
	(1, '2025-03-03', '2025-03-05', 3, '2027-01-04 16:09:33.128342+00', '\x011f8b08000000000000ffac564b8cdbc41bf7f65ffd1195da1337385473c5507bbc4959dfe264e338d9384ad22676aa55357ec49ec4f644b613278e56e28604e52524ca018953b901ed01284808aedce086c405a46e553871e488c6796cb64da95a718a3cf37b7cf3fbbe19650efab66d01710e5212d840048508a34b6d17058e8b30604114a318932002e22e0b4ce4d98185c20888fc110b461e0aae07c8a7bcd88e620bc5e8125d7c75867c0f2c004004bad099997e67ac0bc3bcb2af36bacdd1c080b914692a67a6a4a614a5a1ae0df3455c70946221562af1c080e501923b69034b46bdc3458aac46baa6d26f6c69eac8f03ba9394b1c13765cab52cf2b2525522ad58995124719ee3b2d5cdd7bac1ee652ad9d383a9cbaa650cf2b15d5d3e1deb857dcd4db4f0e8ad2cc10ccbc52ac4acd61dd69edebb8df248e22e7463de8720d87507de7a02d5dd6e19eab43d73353e274d3b275509406865c4ee93792cbb35e792f35e48e67ca9dd941514a7bdd323dbb53bfa2448a5cf5cca045322e9c4e2c986162d46d0d0df96aa4543a09e5691a57b32a55177573e9c29b736cc8bb96ac92062ee056ba9fd4db544f9d18813a3285665e915baedda6e7dae34d5ff51ab830cdcef010b78b09ce6a5ef6a581a531ea5ac42a3e995bc34ff49cf59ba301d25aa39e56cffa9c0b6b694e7f7940fbd16c274ed3e36a3dbf3c5bed1fb4a558d75a0354228e82095ef4524a7a5ab58f2097572af1c91cd01cdbbbfc22577562f8cdbc522a8cd5d2d548915dd7f45b7d134ebd9e2679e68038f5e2ee4cd5b81aed5d3633dddc50135a93062e240783abcbf596abfb536fd5e3e51cf9a6bf1737b0241d1425ce4889d3a43358a98e7498cdd6653de8a4a89bf3b2b92ad5d3fa62a668aec3062ee41aed5dbeaf713553eb4c2cb9bceea3d12d733a74e8ac55ea570a5365e9abfbd3890ee3f4a13ad6b3b5d23e3553b3c4d135b54ff3d46099d6c5f5b46a8cba39de14b81a608131c65e7c1d0740ec232fb237eff9b539c0167d09000b9697fbdedd8f8f3f79875e6814da410cc45778f6710f868762200a1c0b3c120091e7b9237629289d081ebf7df3fe371f3e8d20bf45b07822f8e0d6f7c777ee3c8d20dc2258daa8f0c6cdfb77bf781a416143f0f0d45b796d0efa388c6220428e7b6d8f12161fbb398105896d0f2d34a36f2abc9c314910e1285e1097e558680658607a288aec531bc638c2811d45805d79702c886c44e9901e6c898b6c9304d6090a9ea016e51264ba2be9b16fd82110f9a563a6f9a83a0b4292d0382e96b3100cdb032298674a223c7af0dda717e72149447834f7ec38b6c3239015b454876b757e4b553cb796978a174bcfe4206c71e0ff038bc38d5c03ecb8f1f6d6b828b4ae479e6d8fec705b7b78f86cc1d323187618bb0b92674fb29a3d92643eeb3bfbd61f1f7c9be5b142f8d8b23c7b13f2d9c390f168745ae4cd0c71f8efd11cbffbf53cab280be790057188471b4f894fc200070ea01b883e3a40e6399eda90ecb0514c285c585fc455aa2b784f58c3e1097c7d55b2bf232b2a21c1692361c9143699111987a6bd49244182426b835a826bd3dd35156ea3263876ad10259bc6b55d0e2ed9b9edecc3a3733b0cf3faef3bcc73bfdefb3ff3de4bd373f4f7a317991d86f9edcfb38be5db577e397be1ab1fcf337fbfb143377ef8f9cc23f8e719e6f69767980b8b65e63cc3fc75eb7fcc99f73f7f81f9e9c60ef34f000000ffff4d79e9d8e5090000'),
	(2, '2025-03-03', '2025-03-05', 3, '2027-01-04 16:09:34.784548+00', '\x011f8b08000000000000ffec573b8cdb461ae6dac61dce805d5d775718d31eef4c0e57b2979d28ad244a2b09926c8994b1580c1f2247e243202951a2b0f5018993380810a73090344e95875d24710204499b2ee902040802c46b38a952a60c86a4b4d25a7ec2458a341266e6ffbeef7fcd3fd21cf4755d03fc1c44aea3031ee47c8c2eb64de41826c280067e8002ec3a3ee0b769a0224b7734e4f980670f6930b29073e0209be002dd0f3414a08b64f37f33645b2031003c90b9ce4cb53b63991b66c5dd7aa3db1c0d149889905467d4c8ad8a7961284bc36c1ee70c319f0bc47230506071804a9da88105a5d6617cb154f765a94ed65893ea23c5ee44ea2c3454d831b5722d2b16445f2c57265ae41ae270d768e1cace63f9301349edd090e1d454b95a562cd72d19ee8c7bf955bedd702f2fcc144ecd8af98ad01cd68cd6ae8cfb4dd7104b99510f9a4cc37009bfb1d7162ec970c794a169a9916b74a3a2b69717064aa91891352a1567bde24ea4943a965aeaccf6f242d4eb1649ec46ed8ae88ba58aa53a2d37c6c2e94483b14d80baada152baea8be54e487092c454b572c544dd4c946833860e59532bd5dd06cee156b41bd6da84af3e519cfa48e59a59b1d432f536896b8755edbad5c0b9691cc3096c17bb38f639ad4b030b63d4d55c2dff746c153f5573d66f8e06486a8d7a522dae73c6ab4619f93f03528f663b349a1653edd9c5d9e27caf2d04b2d41aa0826b88d8c5492d85b02755fa083259b11c1cf701c9637b9b4df25a9f2876332b1672e37ae1aa2f964c53b55b7d154ead9e2458eac0356af9ed595d62aaa47671cf743343896b4d1a3817ee0daea6fb2d53b6a7d6a2c6691fd9aabd1334b020ece50546895ca3497ab05c19c930eead4bb2d389503763c57d55a845b5a4a7485e870d9ccb34dadb6c5f62aaaad49968a5e2b28e4ab7c8c8d020bd56ae5dc94dc55457b6a7131906d1093f96bdb5e05eeba95968c852bd4ff229c122f18be94995007533acca31554003658cade0003b80ef23cbd757eff9b539c01a99048006e9e5be7fefd6d1bbaf930b8d3cdd0900ff5f967edcc0b05000788ea181e53a806759e6904e098563c2a3d76e3ef8fcede721643710e68f091fdefeeae8eedde721841b080b2b1e5ebff9e0dec7cf43c8ad10eeafcdca6b73d0c79e1f001e32cce51d024816db198e06a1ae0f35342333155e22ae3cab2d0dfa161e117ec8b01986269fecfe0a03b34033ab48e625e1f6e3285dc7c77e900499a64e43334003d542beafaf1d28631f3bbaef037a45c9d7118143a29fdaf9baea3adab1153cb64a52eb22d55c508f6d45f700cfa68a899f8fb0d3c0734352ba0bc5b8608a6e011ecc63261e1e3efcf2fd0b73cf0d797838b7f420d0bd43103b94b2c3253bbbc12b9659d20bf90b851752e03628b02f41627f25af0e36cc6073694ce46907bea5eb23dddb541e16be58e249088aee056602b2f449ecb3e586b1ce72bebcfacb5b5fc4f95858d858d32c7dd5e4c39326e3d1689de495d862ffc9a9397ae3b379ecd189e4fcd5b57faaaedda741e025d3261dce48d37492dec043e4dd022596c990eabb80cf92f7cb1d2529f3ddb1a7eaf12fd41469bb9e831d631dcba6587689e59680c5455998f7b8a5393c365f4ebf552dc7759d75212e45721b9da4413acf970cae13226f35d0025caa6f3f39d06711e7d6c49711c08523908eff121c2c57437d141c6c7cf996ba210e4ccd43e1aa78759b81a978e631913f2acead89734f14df3f3cbb4551377e3c4d9dfdf49b73d47b97a92d8afae0e72deaef3fdcff1b75e3dfd3b3e4fb9d7f91ed9f7e3d936cdfb9f2fd99f3c4fcf7ff6f9183afbf3b95c06fb1d43f28eace27a7a8f3097c717a92ed1c45fd76fb3475eacd8ffe497d7b7d8bfa230000ffffb99a1bcb420d0000');
-- Data for Name: trips; Type: TABLE DATA; Schema: seatgrid; Owner: -
INSERT INTO seatgrid.trips VALUES
	(1, 'morning'),
	(2, 'night'),
	(3, 'noon'),
	(4, 'onward'),
	(5, 'withdrawn'),
	(6, 'added');
-- Name: checkpoints_id_seq; Type: SEQUENCE SET; Schema: seatgrid; Owner: -
SELECT pg_catalog.setval('seatgrid.checkpoints_id_seq', 2, true);
-- Name: migrations_id_seq; Type: SEQUENCE SET; Schema: seatgrid; Owner: -
SELECT pg_catalog.setval('seatgrid.migrations_id_seq', 4, true);
-- Name: order_events_id_seq; Type: SEQUENCE SET; Schema: seatgrid; Owner: -
SELECT pg_catalog.setval('seatgrid.order_events_id_seq', 1, false);
-- Name: tickets_id_seq; Type: SEQUENCE SET; Schema: seatgrid; Owner: -
SELECT pg_catalog.setval('seatgrid.tickets_id_seq', 14, true);
-- Name: allocator_fence allocator_fence_pkey; Type: CONSTRAINT; Schema: seatgrid; Owner: -
ALTER TABLE ONLY seatgrid.allocator_fence
    ADD CONSTRAINT allocator_fence_pkey PRIMARY KEY (only_row);
-- Name: allocator_lease allocator_lease_pkey; Type: CONSTRAINT; Schema: seatgrid; Owner: -
ALTER TABLE ONLY seatgrid.allocator_lease
    ADD CONSTRAINT allocator_lease_pkey PRIMARY KEY (only_row);
-- Name: cancellations cancellations_pkey; Type: CONSTRAINT; Schema: seatgrid; Owner: -
ALTER TABLE ONLY seatgrid.cancellations
    ADD CONSTRAINT cancellations_pkey PRIMARY KEY (run_id);
-- Name: checkpoint_chunks checkpoint_chunks_pkey; Type: CONSTRAINT; Schema: seatgrid; Owner: -
ALTER TABLE ONLY seatgrid.checkpoint_chunks
    ADD CONSTRAINT checkpoint_chunks_pkey PRIMARY KEY (checkpoint, partition, sequence);
-- Name: checkpoints checkpoints_pkey; Type: CONSTRAINT; Schema: seatgrid; Owner: -
ALTER TABLE ONLY seatgrid.checkpoints
    ADD CONSTRAINT checkpoints_pkey PRIMARY KEY (id);
-- Name: cluster cluster_pkey; Type: CONSTRAINT; Schema: seatgrid; Owner: -
ALTER TABLE ONLY seatgrid.cluster
    ADD CONSTRAINT cluster_pkey PRIMARY KEY (only_row);
-- Name: coaches coaches_pkey; Type: CONSTRAINT; Schema: seatgrid; Owner: -
ALTER TABLE ONLY seatgrid.coaches
    ADD CONSTRAINT coaches_pkey PRIMARY KEY (consist_id, coach, class);
-- Name: edition edition_pkey; Type: CONSTRAINT; Schema: seatgrid; Owner: -
ALTER TABLE ONLY seatgrid.edition
    ADD CONSTRAINT edition_pkey PRIMARY KEY (only_row);
-- Name: journal journal_pkey; Type: CONSTRAINT; Schema: seatgrid; Owner: -
ALTER TABLE ONLY seatgrid.journal
    ADD CONSTRAINT journal_pkey PRIMARY KEY (micros, lsn, part);
-- Name: keys keys_pkey; Type: CONSTRAINT; Schema: seatgrid; Owner: -
ALTER TABLE ONLY seatgrid.keys
    ADD CONSTRAINT keys_pkey PRIMARY KEY (hash);
-- Name: listener listener_pkey; Type: CONSTRAINT; Schema: seatgrid; Owner: -
ALTER TABLE ONLY seatgrid.listener
    ADD CONSTRAINT listener_pkey PRIMARY KEY (only_row);
-- Name: migrations migrations_pkey; Type: CONSTRAINT; Schema: seatgrid; Owner: -
ALTER TABLE ONLY seatgrid.migrations
    ADD CONSTRAINT migrations_pkey PRIMARY KEY (id);
-- Name: nodes nodes_pkey; Type: CONSTRAINT; Schema: seatgrid; Owner: -
ALTER TABLE ONLY seatgrid.nodes
    ADD CONSTRAINT nodes_pkey PRIMARY KEY (cluster_address);
-- Name: order_counter order_counter_pkey; Type: CONSTRAINT; Schema: seatgrid; Owner: -
ALTER TABLE ONLY seatgrid.order_counter
    ADD CONSTRAINT order_counter_pkey PRIMARY KEY (only_row);
-- Name: order_events order_events_pkey; Type: CONSTRAINT; Schema: seatgrid; Owner: -
ALTER TABLE ONLY seatgrid.order_events
    ADD CONSTRAINT order_events_pkey PRIMARY KEY (id);
-- Name: orders_in orders_in_pkey; Type: CONSTRAINT; Schema: seatgrid; Owner: -
ALTER TABLE ONLY seatgrid.orders_in
    ADD CONSTRAINT orders_in_pkey PRIMARY KEY (run_id);
-- Name: orders_out orders_out_pkey; Type: CONSTRAINT; Schema: seatgrid; Owner: -
ALTER TABLE ONLY seatgrid.orders_out
    ADD CONSTRAINT orders_out_pkey PRIMARY KEY (run_id);
-- Name: orders orders_pkey; Type: CONSTRAINT; Schema: seatgrid; Owner: -
ALTER TABLE ONLY seatgrid.orders
    ADD CONSTRAINT orders_pkey PRIMARY KEY (id);
-- Name: runs runs_pkey; Type: CONSTRAINT; Schema: seatgrid; Owner: -
ALTER TABLE ONLY seatgrid.runs
    ADD CONSTRAINT runs_pkey PRIMARY KEY (id);
-- Name: runs runs_trip_id_service_date_key; Type: CONSTRAINT; Schema: seatgrid; Owner: -
ALTER TABLE ONLY seatgrid.runs
    ADD CONSTRAINT runs_trip_id_service_date_key UNIQUE (trip_id, service_date);
-- Name: tickets seat_is_sold_once; Type: CONSTRAINT; Schema: seatgrid; Owner: -
ALTER TABLE ONLY seatgrid.tickets
    ADD CONSTRAINT seat_is_sold_once EXCLUDE USING gist (box(point((run_id)::double precision, (((seat_index * 256) + from_stop))::double precision), point(((run_id)::double precision + (0.5)::double precision), ((((seat_index * 256) + to_stop))::double precision - (0.5)::double precision))) WITH &&) WHERE ((status = ANY (ARRAY['held'::text, 'paid'::text, 'collected'::text, 'entered'::text, 'exited'::text]))) DEFERRABLE;
-- Name: shapes shapes_pkey; Type: CONSTRAINT; Schema: seatgrid; Owner: -
ALTER TABLE ONLY seatgrid.shapes
    ADD CONSTRAINT shapes_pkey PRIMARY KEY (id);
-- Name: source source_pkey; Type: CONSTRAINT; Schema: seatgrid; Owner: -
ALTER TABLE ONLY seatgrid.source
    ADD CONSTRAINT source_pkey PRIMARY KEY (only_row);
-- Name: tickets tickets_pkey; Type: CONSTRAINT; Schema: seatgrid; Owner: -
ALTER TABLE ONLY seatgrid.tickets
    ADD CONSTRAINT tickets_pkey PRIMARY KEY (id);
-- Name: timetables timetables_pkey; Type: CONSTRAINT; Schema: seatgrid; Owner: -
ALTER TABLE ONLY seatgrid.timetables
    ADD CONSTRAINT timetables_pkey PRIMARY KEY (version);
-- Name: trips trips_pkey; Type: CONSTRAINT; Schema: seatgrid; Owner: -
ALTER TABLE ONLY seatgrid.trips
    ADD CONSTRAINT trips_pkey PRIMARY KEY (number);
-- Name: trips trips_trip_id_key; Type: CONSTRAINT; Schema: seatgrid; Owner: -
ALTER TABLE ONLY seatgrid.trips
    ADD CONSTRAINT trips_trip_id_key UNIQUE (trip_id);
-- Name: keys_name_idx; Type: INDEX; Schema: seatgrid; Owner: -
CREATE UNIQUE INDEX keys_name_idx ON seatgrid.keys USING btree (name) WHERE (revoked_at IS NULL);
-- Name: order_events_due_at_idx; Type: INDEX; Schema: seatgrid; Owner: -
CREATE INDEX order_events_due_at_idx ON seatgrid.order_events USING btree (due_at);
-- Name: orders_expires_at_idx; Type: INDEX; Schema: seatgrid; Owner: -
CREATE INDEX orders_expires_at_idx ON seatgrid.orders USING btree (expires_at) WHERE (expires_at IS NOT NULL);
-- Name: orders_number_idx; Type: INDEX; Schema: seatgrid; Owner: -
CREATE INDEX orders_number_idx ON seatgrid.orders USING btree (number);
-- Name: orders_number_idx1; Type: INDEX; Schema: seatgrid; Owner: -
CREATE INDEX orders_number_idx1 ON seatgrid.orders USING btree (number) WHERE (status = ANY (ARRAY['queued'::text, 'waitlisted'::text]));
-- Name: orders_number_idx2; Type: INDEX; Schema: seatgrid; Owner: -
CREATE INDEX orders_number_idx2 ON seatgrid.orders USING btree (number) WHERE (NOT settled);
-- Name: runs_id_idx; Type: INDEX; Schema: seatgrid; Owner: -
CREATE INDEX runs_id_idx ON seatgrid.runs USING btree (id) WHERE moving;
-- Name: tickets_run_id_idx; Type: INDEX; Schema: seatgrid; Owner: -
CREATE INDEX tickets_run_id_idx ON seatgrid.tickets USING btree (run_id);
-- Name: runs guard_run; Type: TRIGGER; Schema: seatgrid; Owner: -
CREATE TRIGGER guard_run BEFORE INSERT OR DELETE OR UPDATE ON seatgrid.runs FOR EACH ROW WHEN ((current_setting('seatgrid.importing'::text, true) IS DISTINCT FROM 'on'::text)) EXECUTE FUNCTION seatgrid.guard_run();
-- Name: runs guard_runs; Type: TRIGGER; Schema: seatgrid; Owner: -
CREATE TRIGGER guard_runs BEFORE TRUNCATE ON seatgrid.runs FOR EACH STATEMENT EXECUTE FUNCTION seatgrid.guard_run();
-- Name: tickets place_ticket; Type: TRIGGER; Schema: seatgrid; Owner: -
CREATE TRIGGER place_ticket BEFORE INSERT OR UPDATE ON seatgrid.tickets FOR EACH ROW EXECUTE FUNCTION seatgrid.place_ticket();
ALTER TABLE seatgrid.tickets ENABLE ALWAYS TRIGGER place_ticket;
-- Name: checkpoint_chunks checkpoint_chunks_checkpoint_fkey; Type: FK CONSTRAINT; Schema: seatgrid; Owner: -
ALTER TABLE ONLY seatgrid.checkpoint_chunks
    ADD CONSTRAINT checkpoint_chunks_checkpoint_fkey FOREIGN KEY (checkpoint) REFERENCES seatgrid.checkpoints(id) ON DELETE CASCADE;
-- Name: tickets tickets_run_id_fkey; Type: FK CONSTRAINT; Schema: seatgrid; Owner: -
ALTER TABLE ONLY seatgrid.tickets
    ADD CONSTRAINT tickets_run_id_fkey FOREIGN KEY (run_id) REFERENCES seatgrid.runs(id);
-- Name: seatgrid; Type: PUBLICATION; Schema: -; Owner: -
CREATE PUBLICATION seatgrid WITH (publish = 'insert, update, delete, truncate', publish_via_partition_root = true);
-- Name: seatgrid edition; Type: PUBLICATION TABLE; Schema: seatgrid; Owner: -
ALTER PUBLICATION seatgrid ADD TABLE ONLY seatgrid.edition;
-- Name: seatgrid runs; Type: PUBLICATION TABLE; Schema: seatgrid; Owner: -
ALTER PUBLICATION seatgrid ADD TABLE ONLY seatgrid.runs;
-- Name: seatgrid tickets; Type: PUBLICATION TABLE; Schema: seatgrid; Owner: -
ALTER PUBLICATION seatgrid ADD TABLE ONLY seatgrid.tickets;
-- PostgreSQL database dump complete
