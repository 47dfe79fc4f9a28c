-- +goose Up

-- clock_correction is what to add to this database's clock, given the time of day on the calling node. It is zero
-- while the two are within five seconds. Beyond that the node is trusted, because its time of day ignores a jump
-- of any one clock.
CREATE FUNCTION seatgrid.clock_correction(node_time timestamptz) RETURNS interval LANGUAGE sql STABLE
RETURN CASE WHEN abs(extract(epoch FROM node_time - now())) > 5
    THEN make_interval(secs => extract(epoch FROM node_time - now())) ELSE interval '0' END;

DROP FUNCTION seatgrid.expire_orders, seatgrid.move_order;

-- move_order changes an order's status, if its present status allows that, and returns the new one, or ''. The row lock
-- and this database's corrected clock decide every race between payment, cancellation and expiry.
-- +goose StatementBegin
CREATE FUNCTION seatgrid.move_order(order_id uuid, target text, why text, hold interval, notify boolean, correction interval) RETURNS text
LANGUAGE plpgsql SET jit = off SET enable_seqscan = off AS $$
DECLARE
    o        seatgrid.orders;
    replaces bigint;
BEGIN
    SELECT * INTO o FROM seatgrid.orders WHERE id = order_id FOR UPDATE;
    replaces := CASE WHEN o.run_id = 0 THEN (o.request ->> 'replaces')::bigint END;
    IF o.expires_at <= clock_timestamp() + correction THEN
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
    UPDATE seatgrid.orders SET status = target, reason = why, settled = run_id <> 0, expires_at = CASE WHEN target = 'held' THEN now() + correction + hold END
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

-- expire_orders expires the holds whose time is up, no more than "most" of them. It skips a hold if another
-- transaction has locked one of its tickets.
-- +goose StatementBegin
CREATE FUNCTION seatgrid.expire_orders(most integer, notify boolean, correction interval) RETURNS SETOF uuid
LANGUAGE plpgsql SET jit = off SET enable_seqscan = off AS $$
DECLARE
    o record;
BEGIN
    FOR o IN SELECT id, tickets FROM seatgrid.orders WHERE expires_at <= now() + correction ORDER BY expires_at LIMIT most FOR UPDATE SKIP LOCKED LOOP
        IF (SELECT count(*) FROM (SELECT FROM seatgrid.tickets WHERE id = ANY (o.tickets) FOR UPDATE SKIP LOCKED) free)
         = (SELECT count(*) FROM seatgrid.tickets WHERE id = ANY (o.tickets)) THEN
            PERFORM seatgrid.move_order(o.id, 'expired', '', NULL, notify, correction);
            RETURN NEXT o.id;
        END IF;
    END LOOP;
END $$;
-- +goose StatementEnd
