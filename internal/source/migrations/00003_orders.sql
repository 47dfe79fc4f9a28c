-- +goose Up

ALTER TABLE seatgrid.tickets ADD fare_hundredths bigint;

-- An order of one leg is one row. An order of several legs, or a change, is a head, which has run_id 0 and alone
-- says what becomes of it, and a part for each leg, which queues in its run's source.
CREATE TABLE seatgrid.orders (
    id          uuid PRIMARY KEY,
    number      bigint NOT NULL, -- rises in the order of commits
    run_id      bigint NOT NULL,
    turn        bigint NOT NULL, -- counts the run's orders
    fingerprint bigint NOT NULL, -- of the request's body
    created_at  timestamptz NOT NULL DEFAULT now(),
    expires_at  timestamptz, -- while held; a part has none
    is_part     boolean NOT NULL,
    settled     boolean NOT NULL, -- false while a head's parts may not follow it yet
    status      text NOT NULL DEFAULT 'queued',
    reason      text NOT NULL DEFAULT '',
    request     json NOT NULL,
    documents   bytea NOT NULL, -- the passengers' hashes
    passengers  text[] NOT NULL, -- id_type, id_number and name of each in turn
    tickets     bigint[] NOT NULL DEFAULT '{}'
);
CREATE INDEX ON seatgrid.orders (number);
CREATE INDEX ON seatgrid.orders (number) WHERE status IN ('queued', 'waitlisted');
CREATE INDEX ON seatgrid.orders (expires_at) WHERE expires_at IS NOT NULL;
CREATE INDEX ON seatgrid.orders (number) WHERE NOT settled;

CREATE TABLE seatgrid.order_counter (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    last     bigint NOT NULL
);
INSERT INTO seatgrid.order_counter (last) VALUES (0);

-- A queue's length is their difference. They are apart so that an append never waits for the allocator.
CREATE TABLE seatgrid.orders_in (run_id bigint PRIMARY KEY, orders bigint NOT NULL);
CREATE TABLE seatgrid.orders_out (run_id bigint PRIMARY KEY, orders bigint NOT NULL);

-- Only the allocator of this epoch may decide in this source.
CREATE TABLE seatgrid.allocator_fence (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    epoch    bigint NOT NULL
);
INSERT INTO seatgrid.allocator_fence (epoch) VALUES (0);

-- Used in the first source only.
CREATE TABLE seatgrid.allocator_lease (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    epoch    bigint NOT NULL,
    holder   text NOT NULL,
    ends_at  timestamptz NOT NULL
);
INSERT INTO seatgrid.allocator_lease (epoch, holder, ends_at) VALUES (0, '', '-infinity');

-- The outbox of webhooks.
CREATE TABLE seatgrid.order_events (
    id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    order_id    uuid NOT NULL,
    status      text NOT NULL,
    reason      text NOT NULL,
    happened_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    due_at      timestamptz NOT NULL DEFAULT now(),
    attempts    integer NOT NULL DEFAULT 0
);
CREATE INDEX ON seatgrid.order_events (due_at);

-- Each function below is a whole transaction, so a frozen caller holds no lock. Their planner settings keep a
-- plan made while the tables were empty right when they are large.

-- append_orders returns the indexes of the orders that are new, and their places: 0 where the queue is full.
-- +goose StatementBegin
CREATE FUNCTION seatgrid.append_orders(
    ids uuid[], runs bigint[], fingerprints bigint[], parts boolean[], requests text[], hashes bytea[], people text[], most bigint,
    OUT indexes integer[], OUT places integer[])
LANGUAGE plpgsql SET jit = off SET enable_seqscan = off SET enable_hashjoin = off SET enable_mergejoin = off
SET plan_cache_mode = force_generic_plan AS $$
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
-- +goose StatementEnd

-- decide_orders writes a batch. An order's tickets are those from its first to its last in the last three arrays.
-- +goose StatementBegin
CREATE FUNCTION seatgrid.decide_orders(
    my_epoch bigint, my_version integer, hold interval, notify boolean,
    ids uuid[], befores text[], afters text[], reasons text[], trips text[], classes text[], froms smallint[], tos smallint[],
    firsts integer[], lasts integer[], coaches smallint[], seats smallint[], fares bigint[]) RETURNS void
LANGUAGE plpgsql SET jit = off SET enable_seqscan = off SET enable_hashjoin = off SET enable_mergejoin = off
SET plan_cache_mode = force_generic_plan SET lock_timeout = '250ms' AS $$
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
-- +goose StatementEnd

-- move_order takes an order to a status, if its own allows that. The lock and this database's clock settle
-- every race between payment, cancellation and expiry.
-- +goose StatementBegin
CREATE FUNCTION seatgrid.move_order(order_id uuid, target text, why text, hold interval, notify boolean) RETURNS text
LANGUAGE plpgsql SET jit = off SET enable_seqscan = off AS $$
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
-- +goose StatementEnd

-- expire_orders ends up to most holds whose time is up. It passes over one whose ticket another program has locked.
-- +goose StatementBegin
CREATE FUNCTION seatgrid.expire_orders(most integer, notify boolean) RETURNS SETOF uuid
LANGUAGE plpgsql SET jit = off SET enable_seqscan = off AS $$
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
-- +goose StatementEnd
