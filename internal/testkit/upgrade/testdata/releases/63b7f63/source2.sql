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
    START WITH 281474976710657
    INCREMENT BY 1
    MINVALUE 281474976710657
    MAXVALUE 562949953421311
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
	(true, 0, '', '-infinity');
-- Data for Name: cancellations; Type: TABLE DATA; Schema: seatgrid; Owner: -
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
	(1, 28, 29, '\x010801000000b84e00001a43e46d'),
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
	(1, 48, 49, '\x010801000000b84e000005b74e04000002040200140016aa583d'),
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
	(1, 69, 70, '\x010801000000b84e00001a43e46d'),
	(1, 70, 71, '\x010801000000b84e00001a43e46d'),
	(1, 71, 72, '\x010801000000b84e00001a43e46d'),
	(1, 72, 73, '\x010801000000b84e00001a43e46d'),
	(1, 73, 74, '\x010801000000b84e00001a43e46d'),
	(1, 74, 75, '\x010801000000b84e000005b84e0400000204020014008e93077b'),
	(1, 75, 76, '\x010801000000b84e00001a43e46d'),
	(1, 76, 77, '\x010801000000b84e00001a43e46d'),
	(1, 77, 78, '\x010801000000b84e00001a43e46d'),
	(1, 78, 79, '\x010801000000b84e00001a43e46d'),
	(1, 79, 80, '\x010801000000b84e000005b84e050000020402001400c645398f'),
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
	(1, 96, 97, '\x010801000000b84e000005b84e0300000304020014008d365753'),
	(1, 97, 98, '\x010801000000b84e00001a43e46d'),
	(1, 98, 99, '\x010801000000b84e00001a43e46d'),
	(1, 99, 100, '\x010801000000b84e00001a43e46d'),
	(1, 100, 101, '\x010801000000b84e00001a43e46d'),
	(1, 101, 102, '\x010801000000b84e00001a43e46d'),
	(1, 102, 103, '\x010801000000b84e00001a43e46d'),
	(1, 103, 104, '\x010801000000b84e00001a43e46d'),
	(1, 104, 105, '\x010801000000b84e00001a43e46d'),
	(1, 105, 106, '\x010801000000b84e00001a43e46d'),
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
	(1, 122, 123, '\x010801000000b84e00001a43e46d'),
	(1, 123, 124, '\x010801000000b84e00001a43e46d'),
	(1, 124, 125, '\x010801000000b84e00001a43e46d'),
	(1, 125, 126, '\x010801000000b84e00001a43e46d'),
	(1, 126, 127, '\x010801000000b84e00001a43e46d'),
	(1, 127, 128, '\x010801000000b84e00001a43e46d'),
	(1, 128, 129, '\x010801000000b84e00001a43e46d'),
	(1, 129, 130, '\x010801000000b84e00001a43e46d'),
	(1, 130, 131, '\x010801000000b84e000005b64e030000030402001400d4f87982'),
	(1, 131, 132, '\x010801000000b84e00001a43e46d'),
	(1, 132, 133, '\x010801000000b84e00001a43e46d'),
	(1, 133, 134, '\x010801000000b84e00001a43e46d'),
	(1, 134, 135, '\x010801000000b84e00001a43e46d'),
	(1, 135, 136, '\x010801000000b84e00001a43e46d'),
	(1, 136, 137, '\x010801000000b84e000005b64e040000020402001400d75d29aa'),
	(1, 137, 138, '\x010801000000b84e00001a43e46d'),
	(1, 138, 139, '\x010801000000b84e00001a43e46d'),
	(1, 139, 140, '\x010801000000b84e00001a43e46d'),
	(1, 140, 141, '\x010801000000b84e00001a43e46d'),
	(1, 141, 142, '\x010801000000b84e00001a43e46d'),
	(1, 142, 143, '\x010801000000b84e00001a43e46d'),
	(1, 143, 144, '\x010801000000b84e00001a43e46d'),
	(1, 144, 145, '\x010801000000b84e000005b74e0500000204020014005e7c66c9'),
	(1, 145, 146, '\x010801000000b84e00001a43e46d'),
	(1, 146, 147, '\x010801000000b84e00001a43e46d'),
	(1, 147, 148, '\x010801000000b84e00001a43e46d'),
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
	(1, 172, 173, '\x010801000000b84e000005b74e030000030402001400150f0815'),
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
	(1, 206, 207, '\x010801000000b84e00001a43e46d'),
	(1, 207, 208, '\x010801000000b84e00001a43e46d'),
	(1, 208, 209, '\x010801000000b84e00001a43e46d'),
	(1, 209, 210, '\x010801000000b84e00001a43e46d'),
	(1, 210, 211, '\x010801000000b84e00001a43e46d'),
	(1, 211, 212, '\x010801000000b84e00001a43e46d'),
	(1, 212, 213, '\x010801000000b84e00001a43e46d'),
	(1, 213, 214, '\x010801000000b84e00001a43e46d'),
	(1, 214, 215, '\x010801000000b84e00001a43e46d'),
	(1, 215, 216, '\x010801000000b84e000005b64e0500000204020014009f8b175e'),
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
	(2, 16, 17, '\x010802000000b84e000073c4a0b6'),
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
	(2, 27, 28, '\x010802000000b84e000005b74e060000020402001400b0680d89'),
	(2, 28, 29, '\x010802000000b84e000073c4a0b6'),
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
	(2, 48, 49, '\x010802000000b84e000005b74e040000020402001400d1b29c64'),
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
	(2, 69, 70, '\x010802000000b84e0000012784808080808040b64e0300000a0001024b067ed74c2507e86edb98fa7f14476e'),
	(2, 70, 71, '\x010802000000b84e000073c4a0b6'),
	(2, 71, 72, '\x010802000000b84e000073c4a0b6'),
	(2, 72, 73, '\x010802000000b84e000073c4a0b6'),
	(2, 73, 74, '\x010802000000b84e000073c4a0b6'),
	(2, 74, 75, '\x010802000000b84e000005b84e040000020402001400498bc322'),
	(2, 75, 76, '\x010802000000b84e000073c4a0b6'),
	(2, 76, 77, '\x010802000000b84e000073c4a0b6'),
	(2, 77, 78, '\x010802000000b84e000073c4a0b6'),
	(2, 78, 79, '\x010802000000b84e000073c4a0b6'),
	(2, 79, 80, '\x010802000000b84e000073c4a0b6'),
	(2, 80, 81, '\x010802000000b84e000073c4a0b6'),
	(2, 81, 82, '\x010802000000b84e000073c4a0b6'),
	(2, 82, 83, '\x010802000000b84e0000012787808080808040b64e0500000200010294847963a082f29eccce7a947ebdbb2c'),
	(2, 83, 84, '\x010802000000b84e000073c4a0b6'),
	(2, 84, 85, '\x010802000000b84e000073c4a0b6'),
	(2, 85, 86, '\x010802000000b84e000073c4a0b6'),
	(2, 86, 87, '\x010802000000b84e000073c4a0b6'),
	(2, 87, 88, '\x010802000000b84e000005b84e060000020402001400285152cf'),
	(2, 88, 89, '\x010802000000b84e000073c4a0b6'),
	(2, 89, 90, '\x010802000000b84e000073c4a0b6'),
	(2, 90, 91, '\x010802000000b84e000073c4a0b6'),
	(2, 91, 92, '\x010802000000b84e000073c4a0b6'),
	(2, 92, 93, '\x010802000000b84e000073c4a0b6'),
	(2, 93, 94, '\x010802000000b84e000073c4a0b6'),
	(2, 94, 95, '\x010802000000b84e000073c4a0b6'),
	(2, 95, 96, '\x010802000000b84e000073c4a0b6'),
	(2, 96, 97, '\x010802000000b84e000005b84e0300000204020014005345a3e5'),
	(2, 97, 98, '\x010802000000b84e000073c4a0b6'),
	(2, 98, 99, '\x010802000000b84e000073c4a0b6'),
	(2, 99, 100, '\x010802000000b84e000073c4a0b6'),
	(2, 100, 101, '\x010802000000b84e000073c4a0b6'),
	(2, 101, 102, '\x010802000000b84e000073c4a0b6'),
	(2, 102, 103, '\x010802000000b84e000073c4a0b6'),
	(2, 103, 104, '\x010802000000b84e000073c4a0b6'),
	(2, 104, 105, '\x010802000000b84e000073c4a0b6'),
	(2, 105, 106, '\x010802000000b84e000073c4a0b6'),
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
	(2, 122, 123, '\x010802000000b84e000073c4a0b6'),
	(2, 123, 124, '\x010802000000b84e000073c4a0b6'),
	(2, 124, 125, '\x010802000000b84e000073c4a0b6'),
	(2, 125, 126, '\x010802000000b84e000073c4a0b6'),
	(2, 126, 127, '\x010802000000b84e000073c4a0b6'),
	(2, 127, 128, '\x010802000000b84e000073c4a0b6'),
	(2, 128, 129, '\x010802000000b84e000073c4a0b6'),
	(2, 129, 130, '\x010802000000b84e000073c4a0b6'),
	(2, 130, 131, '\x010802000000b84e000005b64e0300000304020014000122b64e0300000a000102748e2b72'),
	(2, 131, 132, '\x010802000000b84e000073c4a0b6'),
	(2, 132, 133, '\x010802000000b84e000073c4a0b6'),
	(2, 133, 134, '\x010802000000b84e000073c4a0b6'),
	(2, 134, 135, '\x010802000000b84e000073c4a0b6'),
	(2, 135, 136, '\x010802000000b84e000073c4a0b6'),
	(2, 136, 137, '\x010802000000b84e000005b64e0400000204020014001045edf3'),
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
	(2, 147, 148, '\x010802000000b84e000073c4a0b6'),
	(2, 148, 149, '\x010802000000b84e000073c4a0b6'),
	(2, 149, 150, '\x010802000000b84e000073c4a0b6'),
	(2, 150, 151, '\x010802000000b84e000073c4a0b6'),
	(2, 151, 152, '\x010802000000b84e000073c4a0b6'),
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
	(2, 172, 173, '\x010802000000b84e000005b74e0300000305020014000122b74e03000002000103935b232c'),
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
	(2, 197, 198, '\x010802000000b84e000005b64e060000020402001400719f7c1e'),
	(2, 198, 199, '\x010802000000b84e000073c4a0b6'),
	(2, 199, 200, '\x010802000000b84e000073c4a0b6'),
	(2, 200, 201, '\x010802000000b84e000073c4a0b6'),
	(2, 201, 202, '\x010802000000b84e000073c4a0b6'),
	(2, 202, 203, '\x010802000000b84e000073c4a0b6'),
	(2, 203, 204, '\x010802000000b84e000073c4a0b6'),
	(2, 204, 205, '\x010802000000b84e000073c4a0b6'),
	(2, 205, 206, '\x010802000000b84e000073c4a0b6'),
	(2, 206, 207, '\x010802000000b84e000073c4a0b6'),
	(2, 207, 208, '\x010802000000b84e000073c4a0b6'),
	(2, 208, 209, '\x010802000000b84e000073c4a0b6'),
	(2, 209, 210, '\x010802000000b84e000073c4a0b6'),
	(2, 210, 211, '\x010802000000b84e000073c4a0b6'),
	(2, 211, 212, '\x010802000000b84e000073c4a0b6'),
	(2, 212, 213, '\x010802000000b84e000073c4a0b6'),
	(2, 213, 214, '\x010802000000b84e000073c4a0b6'),
	(2, 214, 215, '\x010802000000b84e000073c4a0b6'),
	(2, 215, 216, '\x010802000000b84e000005b64e0500000204020014000122b64e05000002000102029ce51d'),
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
	(2, 241, 242, '\x010802000000b84e0000012786808080808040b74e030000020001030721e2c221dab27127ed05feae4e8073'),
	(2, 242, 243, '\x010802000000b84e000073c4a0b6'),
	(2, 243, 244, '\x010802000000b84e000073c4a0b6'),
	(2, 244, 245, '\x010802000000b84e000073c4a0b6'),
	(2, 245, 246, '\x010802000000b84e000073c4a0b6'),
	(2, 246, 247, '\x010802000000b84e000073c4a0b6'),
	(2, 247, 248, '\x010802000000b84e000073c4a0b6'),
	(2, 248, 249, '\x010802000000b84e000073c4a0b6'),
	(2, 249, 250, '\x010802000000b84e000073c4a0b6'),
	(2, 250, 251, '\x010802000000b84e000073c4a0b6');
-- Data for Name: checkpoints; Type: TABLE DATA; Schema: seatgrid; Owner: -
INSERT INTO seatgrid.checkpoints OVERRIDING SYSTEM VALUE VALUES
	(1, '2027-01-04 16:09:34.036938+00', 1799078974009154, 31902496, 1740934200, true, false),
	(2, '2027-01-04 16:09:36.058417+00', 1799078975963366, 32167792, 1740934202, false, false);
-- Data for Name: cluster; Type: TABLE DATA; Schema: seatgrid; Owner: -
-- Data for Name: coaches; Type: TABLE DATA; Schema: seatgrid; Owner: -
INSERT INTO seatgrid.coaches VALUES
	(-4237735485074850469, 1, 'business', 2, 0),
	(-4237735485074850469, 2, 'second', 10, 2),
	(-4237735485074850469, 3, 'second', 10, 12);
-- Data for Name: edition; Type: TABLE DATA; Schema: seatgrid; Owner: -
INSERT INTO seatgrid.edition VALUES
	(true, 2, '2025-03-05');
-- Data for Name: journal; Type: TABLE DATA; Schema: seatgrid; Owner: -
INSERT INTO seatgrid.journal VALUES
	(1799078974009154, 31902496, 0, '\x01c2deacb98b889903a0969b0f00000000264e75a0'),
	(1799078974465732, 32060456, 0, '\x01c2deacb98b889903a0969b0f0082ef1b88d20900dbce07b8a6050000a3ba01f0c4020000d3e708f04e0000ddc602901c000089a601d8220000d58c01800b0000f054800b00008ec401c00e0000e89201a00d0000e9479011003c011781808080808040b64e03000002000203bd5f96816066315a5ceabe36011782808080808040b64e03000003000203761e1d0e4741bd3bd9f8cf96be28c8010000f711c80d003e021781808080808040b64e03000002000203bd5f96816066315a5ceabe3620021782808080808040b64e03000003000203761e1d0e4741bd3bd9f8cf96209128c80100009226f803001f022781808080808040b64e03000002000203bd5f96816066315a5ceabe3680cf08c8010000abf1ce9f'),
	(1799078974572030, 32076896, 0, '\x01c4cdc8b98b889903a8e8a40f00babe06b880010081b501f0150000a764d816001f022782808080808040b64e03000003000203761e1d0e4741bd3bd9f8cf9690fc9201981000009707c8010000f94c90180000a327900b001e011783808080808040b74e0400000200010200a568d741a274438b3df2dad00bc8010000c168a80d0000d2a20180100000e25da3cf'),
	(1799078974676362, 32088752, 0, '\x01fe8bcfb98b889903e0e8a50f008caf06d05c00d3439819001f021783808080808040b74e0400000200010200a568d741a274438b3df2da60b660e0070000da69e00e0000fbeb02a0250078012784808080808040b64e0300000a0001024b067ed74c2507e86edb98fa012785808080808040b64e040000020001024b067ed74c2507e86edb98fa012786808080808040b74e030000020001030721e2c221dab27127ed05fe012787808080808040b64e0500000200010294847963a082f29eccce7a9499a90190060036032785808080808040b64e040000020001024b067ed74c2507e86edb98fa05b74e03000003050200140005b74e050000020502001400950cc8010000025fadc3'),
	(1799078974860282, 32095248, 0, '\x018abbd5b98b889903b0c5a60f00f09c0be03200f3db04e80b000099b005d820004506b74e05000006b84e05000005b84e03000002040200140005b64e06000002040200140005b74e06000002040200140005b84e0600000204020014000802000000b84e0000c3890190030000a1079003000009f54b63'),
	(1799078975762130, 32166512, 0, '\x01fad7e0b98b88990390f8a60f00d88537e0ac0400abdf05e80a0000cba30c9097040000a3af0c90030000f2a60cc8040000cdac0c90030000146f0c97'),
	(1799078976776111, 32238072, 0, '\x01d2dd97ba8b889903f0a4ab0f00ddf13d88af040094a40c800a0000c0840bc898040000c79d01c8010000f9a60c90030000d3aa0c90030000f6d90cd8040000d777646f'),
	(1799078977101656, 32262320, 0, '\x01afcfd5ba8b889903f8d3af0f00a9ef13b8bd0100e89f0cf80a0000f2d002a00b0000dfaa01982e00008f1a880800009a13b80b001e011788808080808040b74e06000002000102d5b63276e96768d435c17b02821ec8010000df06c8010000c844f81600008c27d80400008b159012001e011789808080808040b74e040000020001024258137590e7453c6cee8950c95fa80f00008208c8010000a46fe8180000d91bb809001e01178a808080808040b64e04000002000102b02657f28091bc163554a214bf0ec8010000575d147f'),
	(1799078977886995, 32291640, 0, '\x01d8bee9ba8b889903b091b10f00bbf72f88e50100aa73c81d00008309c8010000e257d00a0000d243c80100009121c8010000c854f0040000b62290030000a14890030000a21190030000cb18c8010000ed58d8040000b20890030000a438900300009f20c8010000be3dd8040000de1090030000f72d90030000c34290030000991290030000ce2bc80100009b1390030000c72490030000b626d8040000ee2190030000b42290030000d418e0010000f322900300009a37d8040000d60fc80100009e5790030000d85590030000b81ac8010000c02a90030000e266a0060000c6de14a81200008d9806c006000086eb0590190000f802c8010000e52990030000fe58f80e001e01178b808080808040b84e0400000200010234dddd6d67a5f4de0f8962a58db001c01400009c0ac8010000e84e6fb1');
-- Data for Name: keys; Type: TABLE DATA; Schema: seatgrid; Owner: -
-- Data for Name: listener; Type: TABLE DATA; Schema: seatgrid; Owner: -
INSERT INTO seatgrid.listener VALUES
	(true, 2, '127.0.0.1:29855', '', 'system 7726985346044767784, timeline 1, capture e1679afa8cdc2cd8');
-- Data for Name: migrations; Type: TABLE DATA; Schema: seatgrid; Owner: -
INSERT INTO seatgrid.migrations VALUES
	(1, 0, true, '2027-01-04 16:09:32.845211'),
	(2, 1, true, '2027-01-04 16:09:32.859329'),
	(3, 2, true, '2027-01-04 16:09:32.915641'),
	(4, 3, true, '2027-01-04 16:09:32.935629');
-- Data for Name: nodes; Type: TABLE DATA; Schema: seatgrid; Owner: -
-- Data for Name: order_counter; Type: TABLE DATA; Schema: seatgrid; Owner: -
INSERT INTO seatgrid.order_counter VALUES
	(true, 1799078977831254);
-- Data for Name: order_events; Type: TABLE DATA; Schema: seatgrid; Owner: -
-- Data for Name: orders; Type: TABLE DATA; Schema: seatgrid; Owner: -
INSERT INTO seatgrid.orders VALUES
	('01f3640b-add8-2bd7-bba1-f676f5fcab00', 1799078974419908, 216758, 1, 2656174797456407843, '2027-01-04 16:09:34.419907+00', NULL, false, true, 'paid', '', '{"legs":[{"run":216758,"source":1,"from":2,"to":3,"class":"second","stations":1670025366}]}', '\xbd5f96816066315a5ceabe36761e1d0e4741bd3bd9f8cf96', '{passport,EX0000005,"Passenger 5",passport,EX0000006,"Passenger 6"}', '{281474976710657,281474976710658}'),
	('01f3aa5b-b067-9998-c9bf-345ed52a7500', 1799078974475968, 0, 1, -4157996661763424586, '2027-01-04 16:09:34.475967+00', NULL, false, true, 'paid', '', '{"legs":[{"run":85687,"from":2,"to":3,"class":"second","stations":1670025366}],"replaces":281474976710658}', '\x761e1d0e4741bd3bd9f8cf96', '{passport,EX0000006,"Passenger 6"}', '{}'),
	('0185439b-d5e8-415a-9f7a-e3fd2aa28702', 1799078974526209, 282295, 1, -5814264531018213466, '2027-01-04 16:09:34.526208+00', NULL, true, true, 'cancelled', '', '{"legs":[{"run":282295,"source":1,"from":1,"to":2,"class":"second","stations":4230770434}]}', '\x00a568d741a274438b3df2da', '{passport,EX0000007,"Passenger 7"}', '{281474976710659}'),
	('015cd177-3ca6-30c2-acd5-8c19cb161100', 1799078977043334, 413367, 1, -706061693284710034, '2027-01-04 16:09:37.043333+00', '2126-12-11 16:09:37.047036+00', false, true, 'held', '', '{"legs":[{"run":413367,"source":1,"from":1,"to":2,"class":"second","stations":1640771279}]}', '\xd5b63276e96768d435c17b02', '{passport,EX0000015,"Passenger 15"}', '{281474976710664}'),
	('014a0880-ef14-a313-16d5-2f299fae5a02', 1799078977060646, 282295, 2, -3110127632935519139, '2027-01-04 16:09:37.060645+00', NULL, true, true, 'held', '', '{"legs":[{"run":282295,"source":1,"from":1,"to":2,"class":"second","stations":4230770434}]}', '\x4258137590e7453c6cee8950', '{passport,EX0000016,"Passenger 16"}', '{281474976710665}'),
	('01ea2a70-6ea6-2981-e488-a3a25f5b6402', 1799078977089460, 282294, 1, -1101333117299774974, '2027-01-04 16:09:37.089459+00', NULL, true, true, 'held', '', '{"legs":[{"run":282294,"source":1,"from":1,"to":2,"class":"second","stations":4230770434}]}', '\xb02657f28091bc163554a214', '{passport,EX0000017,"Passenger 17"}', '{281474976710666}'),
	('0129c835-e898-c3d4-158c-a931f473fe02', 1799078977831254, 282296, 1, -1522199015599666266, '2027-01-04 16:09:37.831253+00', NULL, true, true, 'held', '', '{"legs":[{"run":282296,"source":1,"from":1,"to":2,"class":"second","stations":4230770434}]}', '\x34dddd6d67a5f4de0f8962a5', '{passport,EX0000018,"Passenger 18"}', '{281474976710667}');
-- Data for Name: orders_in; Type: TABLE DATA; Schema: seatgrid; Owner: -
INSERT INTO seatgrid.orders_in VALUES
	(216758, 1),
	(0, 1),
	(413367, 1),
	(282295, 2),
	(282294, 1),
	(282296, 1);
-- Data for Name: orders_out; Type: TABLE DATA; Schema: seatgrid; Owner: -
INSERT INTO seatgrid.orders_out VALUES
	(216758, 1),
	(0, 1),
	(413367, 1),
	(282295, 2),
	(282294, 1),
	(282296, 1);
-- Data for Name: runs; Type: TABLE DATA; Schema: seatgrid; Owner: -
INSERT INTO seatgrid.runs VALUES
	(216758, 8684198633765482737, -4237735485074850469, '2025-03-03', 3, false, 'noon', 'open', '{2,20}'),
	(282294, 7610707073391368217, -4237735485074850469, '2025-03-03', 2, false, 'onward', 'open', '{2,20}'),
	(282295, 7610707073391368217, -4237735485074850469, '2025-03-04', 2, false, 'onward', 'open', '{2,20}'),
	(282296, 7610707073391368217, -4237735485074850469, '2025-03-05', 2, false, 'onward', 'open', '{2,20}'),
	(347830, 7597188323414806152, -4237735485074850469, '2025-03-03', 2, false, 'withdrawn', 'open', '{2,20}'),
	(216759, 8684198633765482737, -4237735485074850469, '2025-03-04', 3, false, 'noon', 'cancelled', '{2,20}'),
	(216760, 7403227165663373957, -4237735485074850469, '2025-03-05', 2, false, 'noon', 'open', '{2,20}'),
	(413366, 7403227165663373957, -4237735485074850469, '2025-03-03', 2, false, 'added', 'open', '{2,20}'),
	(413367, 7403227165663373957, -4237735485074850469, '2025-03-04', 2, false, 'added', 'open', '{2,20}'),
	(413368, 7403227165663373957, -4237735485074850469, '2025-03-05', 2, false, 'added', 'open', '{2,20}');
-- Data for Name: shapes; Type: TABLE DATA; Schema: seatgrid; Owner: -
INSERT INTO seatgrid.shapes VALUES
	(8684198633765482737, '{A,B,C}'),
	(7610707073391368217, '{C,D}'),
	(7597188323414806152, '{D,A}'),
	(7403227165663373957, '{A,C}');
-- Data for Name: source; Type: TABLE DATA; Schema: seatgrid; Owner: -
INSERT INTO seatgrid.source VALUES
	(true, '4oysoiccp7ko', 1);
-- Data for Name: tickets; Type: TABLE DATA; Schema: seatgrid; Owner: -
INSERT INTO seatgrid.tickets VALUES
	(281474976710657, 216758, '2025-03-03', 2, 2, 1, 2, 3, 'noon', 'second', 'refunded', 'passport', 'EX0000005', 'Passenger 5', NULL, NULL, NULL, 5000),
	(281474976710658, 216758, '2025-03-03', 3, 2, 2, 2, 3, 'noon', 'second', 'changed', 'passport', 'EX0000006', 'Passenger 6', NULL, NULL, NULL, 5000),
	(281474976710659, 282295, '2025-03-04', 2, 2, 1, 1, 2, 'onward', 'second', 'cancelled', 'passport', 'EX0000007', 'Passenger 7', NULL, NULL, NULL, 5000),
	(281474976710660, 216758, '2025-03-03', 10, 2, 9, 1, 2, 'noon', 'second', 'paid', 'passport', 'EX0000009', 'Passenger 9', NULL, NULL, NULL, 4550),
	(281474976710662, 216759, '2025-03-04', 2, 2, 1, 1, 3, 'noon', 'second', 'paid', 'passport', 'EX0000010', 'Passenger 10', NULL, NULL, NULL, 4550),
	(281474976710663, 347830, '2025-03-03', 2, 2, 1, 1, 2, 'withdrawn', 'second', 'paid', 'passport', 'EX0000011', 'Passenger 11', NULL, NULL, NULL, 4550),
	(281474976710664, 413367, '2025-03-04', 2, 2, 1, 1, 2, 'added', 'second', 'held', 'passport', 'EX0000015', 'Passenger 15', NULL, NULL, NULL, 9950),
	(281474976710665, 282295, '2025-03-04', 2, 2, 1, 1, 2, 'onward', 'second', 'held', 'passport', 'EX0000016', 'Passenger 16', NULL, NULL, NULL, 5000),
	(281474976710666, 282294, '2025-03-03', 2, 2, 1, 1, 2, 'onward', 'second', 'held', 'passport', 'EX0000017', 'Passenger 17', NULL, NULL, NULL, 5000),
	(281474976710667, 282296, '2025-03-05', 2, 2, 1, 1, 2, 'onward', 'second', 'held', 'passport', 'EX0000018', 'Passenger 18', NULL, NULL, NULL, 5000),
	(281474976710668, 413368, '2025-03-05', 11, 2, 10, 1, 2, 'added', 'second', 'paid', 'passport', 'EX0000019', 'Passenger 19', NULL, NULL, NULL, 4550);
-- Data for Name: timetables; Type: TABLE DATA; Schema: seatgrid; Owner: -
-- Data for Name: trips; Type: TABLE DATA; Schema: seatgrid; Owner: -
-- Name: checkpoints_id_seq; Type: SEQUENCE SET; Schema: seatgrid; Owner: -
SELECT pg_catalog.setval('seatgrid.checkpoints_id_seq', 2, true);
-- Name: migrations_id_seq; Type: SEQUENCE SET; Schema: seatgrid; Owner: -
SELECT pg_catalog.setval('seatgrid.migrations_id_seq', 4, true);
-- Name: order_events_id_seq; Type: SEQUENCE SET; Schema: seatgrid; Owner: -
SELECT pg_catalog.setval('seatgrid.order_events_id_seq', 1, false);
-- Name: tickets_id_seq; Type: SEQUENCE SET; Schema: seatgrid; Owner: -
SELECT pg_catalog.setval('seatgrid.tickets_id_seq', 281474976710668, true);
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
