-- +goose Up

-- An order over several runs has a head row and one part for each run, and these can be in different sources. A failover
-- or restore can take one source back in time, so after each server start the orders are compared with those elsewhere.
-- This row holds the server start for which that was last done.
CREATE TABLE seatgrid.order_check (
    only_row     boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    server_start text NOT NULL DEFAULT '',
    checked_at   timestamptz NOT NULL DEFAULT 'epoch' -- kept current, so after a failover it shows from when writes may be lost
);
INSERT INTO seatgrid.order_check DEFAULT VALUES;

CREATE INDEX ON seatgrid.orders (created_at) WHERE is_part AND status = 'held';

-- repair_order sets a head to the status that its parts show it must have had, with the reason 'failover'. It does nothing,
-- and returns false, if the head no longer has the status that the caller saw, or has been repaired already.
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

-- insert_cancelled_order inserts a cancelled row in place of a missing head or part, and returns false if the row exists.
-- The row is never queued. It takes the id, so a delayed insert of the original cannot bring the order back.
-- +goose StatementBegin
CREATE FUNCTION seatgrid.insert_cancelled_order(
    order_id uuid, run bigint, body_fingerprint bigint, part boolean, asked json, hashes bytea, people text[], created timestamptz)
RETURNS boolean LANGUAGE plpgsql SET jit = off AS $$
DECLARE
    next_number bigint;
BEGIN
    -- append_orders numbers its rows in the same way. Locking the counter keeps it from inserting this id at the same time.
    UPDATE seatgrid.order_counter SET last = greatest(last, (extract(epoch FROM now()) * 1e6)::bigint) + 1 RETURNING last INTO next_number;
    INSERT INTO seatgrid.orders (id, number, run_id, turn, fingerprint, created_at, is_part, settled, status, request, documents, passengers)
    VALUES (order_id, next_number, run, 0, body_fingerprint, created, part, part, 'cancelled', asked, hashes, people)
    ON CONFLICT (id) DO NOTHING;
    RETURN FOUND;
END $$;
-- +goose StatementEnd
