-- +goose Up

-- Every source now uses its own lease. node is the holder's address, and leases is how many sources it allocates for.
ALTER TABLE seatgrid.allocator_lease ADD node text NOT NULL DEFAULT '', ADD leases integer NOT NULL DEFAULT 0;

-- What Postgres said when it refused the order's tickets.
ALTER TABLE seatgrid.orders ADD detail text;

-- The passengers whom this source's allocator is seating just now, for the allocators of the other sources to see.
-- A row lasts for one batch. Losing it in a crash only fails that batch, so it is worth no WAL.
CREATE UNLOGGED TABLE seatgrid.passenger_claims (
    id      bigint PRIMARY KEY,
    made_at timestamptz NOT NULL DEFAULT now(),
    rides   bytea NOT NULL
);

-- end_claim is the last step of a batch's transaction, so the claim goes at the moment that the tickets appear.
-- +goose StatementBegin
CREATE FUNCTION seatgrid.end_claim(claim bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM seatgrid.passenger_claims WHERE id = claim;
    IF NOT FOUND THEN
        RAISE 'the claim on the passengers has lapsed' USING ERRCODE = 'SG002';
    END IF;
END $$;
-- +goose StatementEnd

-- draw_ticket_ids passes over the ids that other programs have chosen for their own tickets.
-- +goose StatementBegin
CREATE FUNCTION seatgrid.draw_ticket_ids(wanted integer) RETURNS bigint[]
LANGUAGE plpgsql SET jit = off SET enable_seqscan = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    ticket_sequence constant regclass := pg_get_serial_sequence('seatgrid.tickets', 'id');
    free  bigint[] := '{}';
    draws integer := wanted;
BEGIN
    WHILE cardinality(free) < wanted LOOP
        free := free || ARRAY(
            WITH drawn AS MATERIALIZED (SELECT nextval(ticket_sequence) AS id FROM generate_series(1, draws))
            SELECT id FROM drawn WHERE NOT EXISTS (SELECT FROM seatgrid.tickets t WHERE t.id = drawn.id OFFSET 0));
        draws := least(2 * draws, 50000);
    END LOOP;
    RETURN free[1:wanted];
END $$;
-- +goose StatementEnd

-- try_seats finds the seats that open or prepared transactions are selling. No query can see their rows, so it sells
-- each seat in turn to an order's first passenger, and takes the sale back. It returns whether each seat that it
-- tried is locked. It stops when its time is up, or if none of the first few seats, the suspects, is locked.
-- +goose StatementBegin
CREATE FUNCTION seatgrid.try_seats(
    order_id uuid, trip text, classes text[], coaches smallint[], seats smallint[], froms smallint[], tos smallint[],
    suspects integer, time_allowed interval) RETURNS boolean[]
LANGUAGE plpgsql SET jit = off SET lock_timeout = '1ms' AS $$
DECLARE
    deadline constant timestamptz := clock_timestamp() + time_allowed;
    ticket   constant bigint := (seatgrid.draw_ticket_ids(1))[1];
    buyer    record;
    locked   boolean[] := '{}';
BEGIN
    SELECT 'epoch'::date + (run_id & 65535)::integer AS day, passengers INTO buyer FROM seatgrid.orders WHERE id = order_id;
    FOR i IN 1..cardinality(seats) LOOP
        BEGIN
            INSERT INTO seatgrid.tickets (id, trip_id, service_date, class, coach, seat, from_stop, to_stop, status, id_type, id_number, name)
            VALUES (ticket, trip, buyer.day, classes[i], coaches[i], seats[i], froms[i], tos[i], 'held',
                    buyer.passengers[1], buyer.passengers[2], buyer.passengers[3]);
            RAISE 'take the sale back';
        EXCEPTION
            WHEN lock_not_available THEN locked := locked || true;
            WHEN OTHERS THEN locked := locked || false;
        END;
        EXIT WHEN clock_timestamp() > deadline OR i = suspects AND NOT true = ANY (locked);
    END LOOP;
    RETURN locked;
END $$;
-- +goose StatementEnd

-- decide_orders writes a batch. An order's tickets are those from its first to its last in the last three arrays.
-- +goose StatementBegin
CREATE OR REPLACE FUNCTION seatgrid.decide_orders(
    my_epoch bigint, my_version integer, hold interval, notify boolean,
    ids uuid[], befores text[], afters text[], reasons text[], trips text[], classes text[], froms smallint[], tos smallint[],
    firsts integer[], lasts integer[], coaches smallint[], seats smallint[], fares bigint[]) RETURNS void
LANGUAGE plpgsql SET jit = off SET enable_seqscan = off SET enable_hashjoin = off SET enable_mergejoin = off
SET plan_cache_mode = force_generic_plan SET lock_timeout = '100ms' AS $$
DECLARE
    ticket_ids bigint[];
    written    bigint;
    sold_runs  bigint[];
BEGIN
    PERFORM FROM seatgrid.allocator_fence WHERE epoch = my_epoch FOR SHARE;
    IF NOT FOUND THEN
        RAISE 'another allocator has taken over' USING ERRCODE = 'SG001';
    END IF;
    ticket_ids := seatgrid.draw_ticket_ids(cardinality(seats));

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
