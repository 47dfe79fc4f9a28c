-- +goose Up

-- why_stranded says why a passenger who has yet to finish the ride cannot make it, or returns ''. It goes by what the
-- operator has said of the run, because a realtime feed alone never costs anybody a ticket.
CREATE FUNCTION seatgrid.why_stranded(run_status text, skipped smallint[], status text, from_stop smallint, to_stop smallint)
RETURNS text LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE
    WHEN status = 'exited' THEN ''
    WHEN run_status = 'cancelled' THEN 'train_cancelled'
    WHEN skipped && ARRAY[from_stop, to_stop] THEN 'stop_skipped'
    WHEN status = 'displaced' THEN 'displaced'
    ELSE '' END;

-- The outbox of webhooks about tickets. A body has no name or document.
CREATE TABLE seatgrid.ticket_events (
    id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    public_id   uuid NOT NULL DEFAULT gen_random_uuid(), -- a database that is restored may use an id again
    body        jsonb NOT NULL,
    happened_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    due_at      timestamptz NOT NULL DEFAULT now(),
    attempts    integer NOT NULL DEFAULT 0
);
CREATE INDEX ON seatgrid.ticket_events (due_at);

-- announce_ticket puts an event into the outbox when any program ends, displaces or moves a ticket. Its trigger is
-- in mend.sql, and has no condition, because one would keep users from altering the columns that it names.
-- +goose StatementBegin
CREATE FUNCTION seatgrid.announce_ticket() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    happened text;
BEGIN
    IF NEW.status <> OLD.status AND NEW.status IN ('cancelled', 'refunded', 'displaced', 'changed') THEN
        happened := NEW.status;
    ELSIF seatgrid.is_live(NEW.status) AND (OLD.status = 'displaced' OR seatgrid.is_live(OLD.status)
          AND (NEW.run_id, lower(NEW.class), NEW.coach, NEW.seat) IS DISTINCT FROM (OLD.run_id, lower(OLD.class), OLD.coach, OLD.seat)) THEN
        happened := 'reseated';
    ELSE
        RETURN NULL;
    END IF;
    INSERT INTO seatgrid.ticket_events (body)
    SELECT jsonb_build_object(
        'type', 'ticket.' || happened, 'ticket_id', NEW.id, 'status', NEW.status, 'trip_id', NEW.trip_id,
        'service_date', NEW.service_date, 'from_stop', NEW.from_stop, 'to_stop', NEW.to_stop,
        'place', CASE WHEN seatgrid.is_live(NEW.status) THEN jsonb_build_object('class', NEW.class, 'coach', NEW.coach, 'seat', NEW.seat) END,
        'former_place', jsonb_build_object('class', OLD.class, 'coach', OLD.coach, 'seat', OLD.seat))
    FROM seatgrid.webhooks WHERE enabled;
    RETURN NULL;
END $$;
-- +goose StatementEnd

-- What the passengers of a run have been told of its status, stops and delays.
CREATE TABLE seatgrid.run_announcements (
    run_id       bigint PRIMARY KEY,
    announced    jsonb NOT NULL,
    announced_at timestamptz NOT NULL DEFAULT '-infinity', -- when that last changed
    due_at       timestamptz -- when to compare it with the run; null while the run has not changed
);
CREATE INDEX ON seatgrid.run_announcements (due_at) WHERE due_at IS NOT NULL;

-- schedule_announcement notes that a run has changed. An operator's change is announced at once. A feed's waits until
-- the last announcement is old enough, so that a feed which keeps changing its mind cannot flood the webhook.
-- +goose StatementBegin
CREATE FUNCTION seatgrid.schedule_announcement() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    pause interval;
BEGIN
    IF (NEW.status, NEW.reinstated, NEW.delay_seconds, NEW.skipped_stops)
       IS DISTINCT FROM (OLD.status, OLD.reinstated, OLD.delay_seconds, OLD.skipped_stops) THEN
        pause := '0';
    ELSIF NEW.feed_expires IS NULL THEN
        RETURN NULL; -- A feed that stops mentioning a run has not said that it is on time.
    ELSIF (NEW.feed_cancelled, NEW.feed_skipped) IS DISTINCT FROM (OLD.feed_cancelled, OLD.feed_skipped) THEN
        pause := '1 minute';
    ELSIF NEW.feed_delays IS DISTINCT FROM OLD.feed_delays THEN
        pause := '5 minutes';
    ELSE
        RETURN NULL;
    END IF;
    INSERT INTO seatgrid.run_announcements AS a (run_id, announced, due_at)
    SELECT NEW.id, jsonb_build_object('cancelled', OLD.status = 'cancelled'), now() FROM seatgrid.webhooks WHERE enabled
    ON CONFLICT (run_id) DO UPDATE SET due_at = a.announced_at + pause WHERE (a.due_at <= a.announced_at + pause) IS NOT TRUE;
    RETURN NULL;
END $$;
-- +goose StatementEnd

CREATE TRIGGER schedule_announcement AFTER UPDATE ON seatgrid.runs FOR EACH ROW EXECUTE FUNCTION seatgrid.schedule_announcement();
