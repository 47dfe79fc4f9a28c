-- +goose Up

-- An order's head and parts can live in different sources, and a failover or restore can take one of them back in
-- time. This row says on which run of which server the source's orders were last known to agree with the others'.
CREATE TABLE seatgrid.order_check (
    only_row     boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    server_start text NOT NULL DEFAULT '',
    checked_at   timestamptz NOT NULL DEFAULT 'epoch' -- renewed while that server runs, so a standby's copy bounds what it lacks
);
INSERT INTO seatgrid.order_check DEFAULT VALUES;

CREATE INDEX ON seatgrid.orders (created_at) WHERE is_part AND status = 'held';

-- repair_order gives a head the status that its parts prove, and the reason 'failover'. It does nothing, and returns
-- false, if the head has moved on from the status in which the caller saw it or has been repaired already.
-- +goose StatementBegin
CREATE FUNCTION seatgrid.repair_order(head_id uuid, seen text, target text, notify boolean) RETURNS boolean
LANGUAGE plpgsql SET jit = off SET enable_seqscan = off AS $$
DECLARE
    replaces bigint;
BEGIN
    UPDATE seatgrid.orders SET status = target, reason = 'failover', expires_at = NULL, settled = false
    WHERE id = head_id AND status = seen AND (status, reason) <> (target, 'failover')
    RETURNING (request ->> 'replaces')::bigint INTO replaces;
    IF NOT FOUND THEN
        RETURN false;
    END IF;

    IF target = 'paid' AND seen <> 'paid' THEN
        UPDATE seatgrid.tickets SET status = 'changed' WHERE id = replaces AND status IN ('paid', 'collected');
    END IF;
    IF seen = 'queued' THEN
        INSERT INTO seatgrid.orders_out AS q VALUES (0, 1) ON CONFLICT (run_id) DO UPDATE SET orders = q.orders + 1;
    END IF;
    IF notify THEN
        INSERT INTO seatgrid.order_events (order_id, status, reason) VALUES (head_id, target, 'failover');
    END IF;
    RETURN true;
END $$;
-- +goose StatementEnd

-- insert_cancelled_order fills the place of a missing head or part, and returns false if it is not missing. The row
-- never joins a queue, and a late append finds its id taken.
-- +goose StatementBegin
CREATE FUNCTION seatgrid.insert_cancelled_order(
    order_id uuid, run bigint, body_fingerprint bigint, part boolean, asked json, hashes bytea, people text[], created timestamptz)
RETURNS boolean LANGUAGE plpgsql SET jit = off AS $$
DECLARE
    next_number bigint;
BEGIN
    -- As in append_orders, which this lock also keeps from inserting the same id.
    UPDATE seatgrid.order_counter SET last = greatest(last, (extract(epoch FROM now()) * 1e6)::bigint) + 1 RETURNING last INTO next_number;
    INSERT INTO seatgrid.orders (id, number, run_id, turn, fingerprint, created_at, is_part, settled, status, request, documents, passengers)
    VALUES (order_id, next_number, run, 0, body_fingerprint, created, part, part, 'cancelled', asked, hashes, people)
    ON CONFLICT (id) DO NOTHING;
    RETURN FOUND;
END $$;
-- +goose StatementEnd
