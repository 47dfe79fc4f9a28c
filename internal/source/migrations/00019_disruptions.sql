-- +goose Up

ALTER TABLE seatgrid.runs
    -- What operators have said: "delays", "skipped_stops" and "closed" as PATCH /v1/runs takes them, and the
    -- "stations" that the run had then, to which the stop numbers refer.
    ADD changes        jsonb,
    -- The same for the run's present stops and seats. The trigger derive_changes fills these in.
    ADD delay_seconds  integer[],  -- one for each stop
    ADD skipped_stops  smallint[], -- if empty and not null, a feed's skipped stops do not count
    ADD closed_seats   smallint[], -- each is a seat_index
    ADD reinstated     boolean,    -- if true, a feed's cancellation does not count
    -- What a realtime feed has said. It counts until feed_expires on the railway's clock.
    ADD feed_delays    integer[],  -- in seconds: arrival, then departure, for each stop
    ADD feed_skipped   smallint[],
    ADD feed_cancelled boolean,
    ADD feed_expires   timestamptz;

-- Who changed a run, or let a passenger through a gate, and why. It outlives the run's row.
CREATE TABLE seatgrid.run_log (
    id       bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    run_id   bigint NOT NULL,
    made_at  timestamptz NOT NULL DEFAULT now(),
    made_by  text NOT NULL,
    reason   text NOT NULL,
    details  jsonb NOT NULL
);
CREATE INDEX ON seatgrid.run_log (run_id);

-- Used in the first source only: the changes of runs that an import removed. A run that opens again gets them back.
CREATE TABLE seatgrid.kept_changes (
    run_id  bigint PRIMARY KEY,
    changes jsonb NOT NULL
);

-- derive_changes fits a run's changes to its stops and seats, whenever either side changes. A stop is
-- recognised by its station, and by which visit to that station it is. A new stop is as late as the one before it.
-- +goose StatementBegin
CREATE FUNCTION seatgrid.derive_changes() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF TG_OP = 'UPDATE' AND (SELECT count(DISTINCT stations) > 1 FROM seatgrid.shapes WHERE id IN (OLD.shape_id, NEW.shape_id)) THEN
        -- The feed spoke of other stops. Its next message replaces this.
        NEW.feed_delays := NULL;
        NEW.feed_skipped := NULL;
    END IF;

    WITH former AS (
        SELECT stop, station, row_number() OVER (PARTITION BY station ORDER BY stop) AS visit
        FROM jsonb_array_elements_text(NEW.changes -> 'stations') WITH ORDINALITY AS call (station, stop)
    ), present AS (
        SELECT stop, station, row_number() OVER (PARTITION BY station ORDER BY stop) AS visit
        FROM seatgrid.shapes s CROSS JOIN unnest(s.stations) WITH ORDINALITY AS call (station, stop)
        WHERE s.id = NEW.shape_id
    ), matched AS (
        SELECT present.stop, former.stop AS former_stop, coalesce(max(former.stop) OVER (ORDER BY present.stop), 1) AS reached
        FROM present LEFT JOIN former USING (station, visit)
    )
    SELECT array_agg(coalesce((
               SELECT minutes * 60 FROM jsonb_to_recordset(NEW.changes -> 'delays') AS delay (stop integer, minutes integer)
               WHERE delay.stop <= reached ORDER BY delay.stop DESC LIMIT 1), 0) ORDER BY stop) FILTER (WHERE NEW.changes ? 'delays'),
           array_agg(stop ORDER BY stop) FILTER (WHERE NEW.changes -> 'skipped_stops' @> to_jsonb(former_stop))
    INTO NEW.delay_seconds, NEW.skipped_stops
    FROM matched;
    IF NEW.changes -> 'skipped_stops' = '[]' THEN
        NEW.skipped_stops := '{}';
    END IF;

    SELECT array_agg(DISTINCT c.first_seat + number - 1 ORDER BY c.first_seat + number - 1) INTO NEW.closed_seats
    FROM jsonb_to_recordset(NEW.changes -> 'closed') AS closed (coach integer, class text, seat integer)
    JOIN seatgrid.coaches c ON c.consist_id = NEW.consist_id AND c.coach = closed.coach AND c.class = coalesce(closed.class, c.class)
    CROSS JOIN generate_series(coalesce(closed.seat, 1), least(closed.seat, c.seats)) AS number;

    NEW.reinstated := NEW.changes -> 'reinstated' = 'true';
    RETURN NEW;
END $$;
-- +goose StatementEnd

CREATE TRIGGER derive_changes BEFORE UPDATE OF changes, shape_id, consist_id ON seatgrid.runs FOR EACH ROW
WHEN (NEW.changes IS NOT NULL OR OLD.changes IS NOT NULL OR OLD.feed_expires IS NOT NULL)
EXECUTE FUNCTION seatgrid.derive_changes();
ALTER TABLE seatgrid.runs ENABLE ALWAYS TRIGGER derive_changes;

-- require_room refuses a ticket of an unnumbered class if a leg that it newly takes is full. A leg has the number
-- of the stop that it leaves, and former_legs are those that the ticket had already.
-- +goose StatementBegin
CREATE OR REPLACE FUNCTION seatgrid.require_room(ticket bigint, run bigint, consist bigint, class_name text, legs int4range, former_legs int4range)
RETURNS void LANGUAGE plpgsql SET jit = off AS $$
DECLARE
    capacity bigint;
    full_leg integer;
BEGIN
    IF former_legs @> legs THEN
        RETURN;
    END IF;
    INSERT INTO seatgrid.unnumbered_turns AS turn VALUES (run, class_name, pg_current_xact_id())
    ON CONFLICT (run_id, class) DO UPDATE SET last_seller = excluded.last_seller WHERE turn.last_seller <> excluded.last_seller;

    SELECT sum(c.seats - (SELECT count(*) FROM unnest(r.closed_seats) closed WHERE closed - c.first_seat BETWEEN 0 AND c.seats - 1))
    INTO capacity FROM seatgrid.coaches c, seatgrid.runs r WHERE r.id = run AND c.consist_id = consist AND c.class = class_name;
    WITH rides AS MATERIALIZED (
        SELECT from_stop, to_stop, count(*) AS riders FROM seatgrid.tickets
        WHERE run_id = run AND class = class_name AND seatgrid.is_live(status) AND id <> ticket GROUP BY from_stop, to_stop
    )
    SELECT min(leg) INTO full_leg FROM generate_series(lower(legs), upper(legs) - 1) leg
    WHERE NOT former_legs @> leg
      AND (SELECT coalesce(sum(riders), 0) FROM rides WHERE from_stop <= leg AND leg < to_stop) >= capacity;
    IF full_leg IS NOT NULL THEN
        RAISE exclusion_violation USING
            CONSTRAINT = 'class_has_room',
            MESSAGE = format('class %L is full from stop %s to stop %s, so the ticket violates "class_has_room"', class_name, full_leg, full_leg + 1),
            HINT = 'Choose another class or train.';
    END IF;
END $$;
-- +goose StatementEnd

-- refuse_disrupted refuses a ticket that starts or ends at a skipped stop, or is for a closed seat. The stops, or
-- the coach, are null if the ticket had them already. An unnumbered ticket is refused if its whole coach is closed.
-- +goose StatementBegin
CREATE FUNCTION seatgrid.refuse_disrupted(trip text, day date, ends smallint[], class_name text, coach_number smallint, seat_number smallint)
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    run seatgrid.runs;
BEGIN
    SELECT * INTO run FROM seatgrid.runs WHERE trip_id = trip AND service_date = day;
    IF ends && run.skipped_stops THEN
        RAISE check_violation USING
            CONSTRAINT = 'stop_is_served',
            MESSAGE = format('trip %L on %s skips stop %s', trip, day, array_to_string(run.skipped_stops, ' and stop ')),
            HINT = 'Choose another train.';
    END IF;
    IF EXISTS (SELECT FROM seatgrid.coaches WHERE consist_id = run.consist_id AND coach = coach_number AND class = class_name
               AND coalesce(seat_number, 1) BETWEEN 1 AND seats AND first_seat + (coalesce(seat_number, seats) - 1) = ANY (run.closed_seats)) THEN
        RAISE check_violation USING
            CONSTRAINT = 'seat_is_open',
            MESSAGE = format('%sclass %L in coach %s is closed on trip %L on %s', 'seat ' || seat_number || ' of ', class_name, coach_number, trip, day),
            HINT = 'Choose another seat.';
    END IF;
END $$;
-- +goose StatementEnd

-- place_ticket checks the run, stops and seat of a ticket, and fills in its run_id and seat_index.
-- +goose StatementBegin
CREATE OR REPLACE FUNCTION seatgrid.place_ticket() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    run   record;
    place record;
BEGIN
    -- A reseating supplies the seat_index itself, and an import may rename a dead ticket whose seat is gone.
    IF current_setting('seatgrid.reseating', true) = 'on'
       OR current_setting('seatgrid.importing', true) = 'on' AND TG_OP = 'UPDATE' AND NOT seatgrid.is_live(NEW.status) THEN
        RETURN NEW;
    END IF;
    IF TG_OP = 'UPDATE' THEN
        IF (NEW.trip_id, NEW.service_date, NEW.class, NEW.coach, NEW.seat, NEW.from_stop, NEW.to_stop, NEW.run_id, NEW.seat_index)
         = (OLD.trip_id, OLD.service_date, OLD.class, OLD.coach, OLD.seat, OLD.from_stop, OLD.to_stop, OLD.run_id, OLD.seat_index)
           -- A ticket that becomes live again is checked like a new one, because its run may have changed.
           AND (seatgrid.is_live(OLD.status) OR NOT seatgrid.is_live(NEW.status)) THEN
            RETURN NEW;
        END IF;
    END IF;

    -- An import locks a run FOR UPDATE before it looks for tickets, so one of us waits for the other.
    SELECT id, stops, consist_id, moving, withdrawn, skipped_stops, closed_seats INTO run FROM seatgrid.runs
    WHERE trip_id = NEW.trip_id AND service_date = NEW.service_date FOR KEY SHARE;
    IF NOT FOUND THEN
        RAISE foreign_key_violation USING
            MESSAGE = format('trip %L has no run on %s in this database', NEW.trip_id, NEW.service_date),
            HINT = 'seatgrid.runs lists the runs on sale here. Each run lives in one ticket database.';
    ELSIF run.moving THEN
        RAISE serialization_failure USING
            MESSAGE = format('an import is moving trip %L on %s to this database', NEW.trip_id, NEW.service_date),
            HINT = 'Try again in a moment.';
    -- A withdrawn run's own tickets may still change seats, and an import may move them between partitions.
    ELSIF run.withdrawn AND run.id IS DISTINCT FROM OLD.run_id AND NEW.status IN ('held', 'paid', 'collected', 'entered', 'exited')
          AND current_setting('seatgrid.importing', true) IS DISTINCT FROM 'on' THEN
        RAISE foreign_key_violation USING
            MESSAGE = format('trip %L on %s is no longer on sale', NEW.trip_id, NEW.service_date),
            HINT = 'The feed has dropped this run. It stays in seatgrid.runs only for the tickets that it has.';
    ELSIF (1 <= NEW.from_stop AND NEW.from_stop < NEW.to_stop AND NEW.to_stop <= run.stops) IS NOT TRUE THEN
        RAISE check_violation USING
            MESSAGE = format('trip %L on %s has no ride from stop %s to stop %s: its stops count from 1 to %s',
                             NEW.trip_id, NEW.service_date, NEW.from_stop, NEW.to_stop, run.stops),
            HINT = 'seatgrid.run_stops lists them.';
    END IF;

    NEW.run_id := run.id;

    IF run.skipped_stops IS NOT NULL OR run.closed_seats IS NOT NULL THEN
        PERFORM seatgrid.refuse_disrupted(NEW.trip_id, NEW.service_date,
            CASE WHEN NOT (was_live AND (run.id, NEW.from_stop, NEW.to_stop) = (OLD.run_id, OLD.from_stop, OLD.to_stop))
                 THEN ARRAY[NEW.from_stop, NEW.to_stop] END,
            NEW.class,
            CASE WHEN NOT (was_live AND (run.id, NEW.class, NEW.coach, NEW.seat) IS NOT DISTINCT FROM (OLD.run_id, OLD.class, OLD.coach, OLD.seat))
                 THEN NEW.coach END,
            NEW.seat)
        FROM (SELECT TG_OP = 'UPDATE' AND seatgrid.is_live(OLD.status) AS was_live) former
        WHERE seatgrid.is_live(NEW.status) AND current_setting('seatgrid.importing', true) IS DISTINCT FROM 'on';
    END IF;

    IF NEW.seat IS NULL THEN
        NEW.seat_index := seatgrid.unnumbered_index(run.consist_id, NEW.class, NEW.coach);
        IF NEW.seat_index IS NULL THEN
            RAISE check_violation USING
                MESSAGE = format('the ticket has no seat, but trip %L on %s has no unnumbered class %L%s',
                                 NEW.trip_id, NEW.service_date, NEW.class, ' in coach ' || NEW.coach),
                HINT = 'seatgrid.run_coaches lists its coaches and classes, and says which are numbered.';
        END IF;
        -- An import moves no rider.
        IF seatgrid.is_live(NEW.status) AND current_setting('seatgrid.importing', true) IS DISTINCT FROM 'on' THEN
            PERFORM seatgrid.require_room(NEW.id, run.id, run.consist_id, NEW.class, int4range(NEW.from_stop, NEW.to_stop),
                CASE WHEN seatgrid.is_live(OLD.status) AND (OLD.run_id, OLD.class) = (run.id, NEW.class) AND OLD.from_stop < OLD.to_stop
                     THEN int4range(OLD.from_stop, OLD.to_stop) ELSE 'empty' END);
        END IF;
        RETURN NEW;
    END IF;

    SELECT seats, first_seat INTO place FROM seatgrid.coaches
    WHERE consist_id = run.consist_id AND coach = NEW.coach AND class = NEW.class AND numbered;
    IF (NEW.seat BETWEEN 1 AND place.seats) IS NOT TRUE THEN
        RAISE check_violation USING
            MESSAGE = format('trip %L on %s has no seat %s of class %L in coach %s',
                             NEW.trip_id, NEW.service_date, NEW.seat, NEW.class, NEW.coach),
            HINT = 'seatgrid.run_coaches lists its coaches, classes and seats. A ticket of an unnumbered class has a null seat.';
    END IF;

    NEW.seat_index := place.first_seat + (NEW.seat - 1);
    RETURN NEW;
END $$;
-- +goose StatementEnd
