-- +goose Up

-- A displaced ticket is paid for and has lost its seat. The new rule allows all that the old one did, so the
-- rows need not be read again.
ALTER TABLE seatgrid.tickets DROP CONSTRAINT IF EXISTS status_is_known, ADD CONSTRAINT status_is_known CHECK (status IN
    ('held', 'paid', 'collected', 'entered', 'exited', 'displaced', 'cancelled', 'expired', 'refunded', 'changed')) NOT VALID;

-- is_valid reports whether a ticket in this status is still its passenger's.
CREATE FUNCTION seatgrid.is_valid(status text) RETURNS boolean LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN status IN ('held', 'paid', 'collected', 'entered', 'exited', 'displaced');

-- is_returnable reports whether a ticket in this status can be refunded or changed.
CREATE FUNCTION seatgrid.is_returnable(status text) RETURNS boolean LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN status IN ('paid', 'collected', 'displaced');

-- The tickets that a reseating has left without a seat, and the status that each resumes if it gets one.
CREATE TABLE seatgrid.displacements (
    ticket_id bigint PRIMARY KEY,
    run_id    bigint NOT NULL,
    resumes   text NOT NULL
);

-- A reseating finds a run's parties by this.
CREATE INDEX ON seatgrid.orders (run_id);

-- Whether the cluster has a webhook. The nodes keep it current, for the writers that do not know their settings.
CREATE TABLE seatgrid.webhooks (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    enabled  boolean NOT NULL
);
INSERT INTO seatgrid.webhooks (enabled) VALUES (false);

-- move_order changes an order's status, if its present status allows that, and returns the new one, or ''. The row lock
-- and this database's corrected clock decide every race between payment, cancellation and expiry.
-- +goose StatementBegin
CREATE OR REPLACE FUNCTION seatgrid.move_order(order_id uuid, target text, why text, hold interval, notify boolean, correction interval) RETURNS text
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
        UPDATE seatgrid.tickets SET status = 'changed' WHERE id = replaces AND seatgrid.is_returnable(status);
        IF NOT FOUND THEN
            target := 'rejected';
            why := 'ticket_gone';
        END IF;
    ELSIF target = 'paid' AND NOT o.is_part AND cardinality(o.tickets) <> (SELECT count(*) FROM (
            SELECT FROM seatgrid.tickets WHERE id = ANY (o.tickets) AND seatgrid.is_live(status) FOR UPDATE) live) THEN
        target := 'cancelled';
        why := 'ticket_gone';
    END IF;

    UPDATE seatgrid.tickets SET status = target WHERE id = ANY (o.tickets) AND status = 'held';
    -- A reseating may have released a part's tickets just as its head was paid for in another source.
    IF target = 'paid' AND o.is_part THEN
        UPDATE seatgrid.tickets t SET status = 'displaced'
        WHERE id = ANY (o.tickets) AND status = 'cancelled' AND EXISTS (SELECT FROM seatgrid.displacements WHERE ticket_id = t.id);
    END IF;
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

-- repair_order sets a head to the status that its parts show it must have had, with the reason 'failover'. It does nothing,
-- and returns false, if the head no longer has the status that the caller saw, or has been repaired already.
-- +goose StatementBegin
CREATE OR REPLACE FUNCTION seatgrid.repair_order(head_id uuid, seen text, target text, notify boolean) RETURNS boolean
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
        UPDATE seatgrid.tickets SET status = 'changed' WHERE id = replaces AND seatgrid.is_returnable(status);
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
