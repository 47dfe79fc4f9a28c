-- +goose Up

-- A ticket of an unnumbered class has no seat, and may have no coach. An unnumbered class that the plan lists
-- without coaches has one row in seatgrid.coaches, whose coach is -1. In runs.class_seats its size is negative.
SELECT seatgrid.alter_without_gap('seatgrid.tickets', 'ALTER seat DROP NOT NULL, ALTER coach DROP NOT NULL');
ALTER TABLE seatgrid.coaches ADD numbered boolean NOT NULL DEFAULT true;

CREATE OR REPLACE VIEW seatgrid.run_coaches AS
SELECT r.trip_id, r.service_date, nullif(c.coach, (-1)::smallint) AS coach, c.class, c.seats, c.numbered
FROM seatgrid.runs r
JOIN seatgrid.coaches c USING (consist_id);

-- Unnumbered tickets share their seat_index, so the overlap rule must pass them over. It is replaced here, in one
-- transaction, so that no sale finds it missing.
-- +goose StatementBegin
DO $$
DECLARE
    rule record;
BEGIN
    FOR rule IN
        SELECT conrelid::regclass AS relation, conname, pg_get_constraintdef(c.oid) AS definition
        FROM pg_constraint c JOIN seatgrid.captured t ON t.oid = conrelid AND root = 'tickets'
        WHERE pg_get_constraintdef(c.oid) LIKE 'EXCLUDE USING gist (box(point(%seat_index * 256%'
    LOOP
        EXECUTE format('ALTER TABLE %s DROP CONSTRAINT %I', rule.relation, rule.conname);
        BEGIN
            EXECUTE format('ALTER TABLE %s ADD CONSTRAINT %I %s', rule.relation, rule.conname,
                           replace(rule.definition, ' WHERE (', ' WHERE (seat IS NOT NULL AND '));
        EXCEPTION WHEN exclusion_violation THEN
            NULL; -- Tickets overlap already, so mend.sql turns on the triggers that stand in for the rule.
        END;
    END LOOP;
END $$;
-- +goose StatementEnd

-- The sellers of a run's unnumbered class take turns at its row. They write it, because at REPEATABLE READ a lock
-- alone would let the second seller count from a snapshot that lacks the first one's tickets.
CREATE TABLE seatgrid.unnumbered_turns (
    run_id      bigint REFERENCES seatgrid.runs ON DELETE CASCADE,
    class       text,
    last_seller xid8 NOT NULL,
    PRIMARY KEY (run_id, class)
);

-- unnumbered_index returns the seat_index of a ticket without a seat: the last index of its coach or, if it names
-- none, the first of its class. It returns null if the class is numbered, or has no such coach.
CREATE FUNCTION seatgrid.unnumbered_index(consist bigint, class_name text, coach_number integer) RETURNS integer
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT min(CASE WHEN coach_number IS NULL THEN first_seat ELSE first_seat::integer + seats - 1 END) FROM seatgrid.coaches
    WHERE consist_id = consist AND class = class_name AND NOT numbered
      AND (coach_number IS NULL OR coach = coach_number AND coach >= 0)
$$;

-- require_room refuses a ticket of an unnumbered class if a leg that it newly takes is full. A leg has the number
-- of the stop that it leaves, and former_legs are those that the ticket had already.
-- +goose StatementBegin
CREATE FUNCTION seatgrid.require_room(ticket bigint, run bigint, consist bigint, class_name text, legs int4range, former_legs int4range)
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

    capacity := (SELECT sum(seats) FROM seatgrid.coaches WHERE consist_id = consist AND class = class_name);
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

-- place_ticket checks the run, stops and seat of a ticket, and fills in its run_id and seat_index.
-- +goose StatementBegin
CREATE OR REPLACE FUNCTION seatgrid.place_ticket() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    run   record;
    place record;
BEGIN
    IF TG_OP = 'UPDATE' THEN
        IF (NEW.trip_id, NEW.service_date, NEW.class, NEW.coach, NEW.seat, NEW.from_stop, NEW.to_stop, NEW.run_id, NEW.seat_index)
         = (OLD.trip_id, OLD.service_date, OLD.class, OLD.coach, OLD.seat, OLD.from_stop, OLD.to_stop, OLD.run_id, OLD.seat_index)
           -- An unnumbered ticket that becomes live again needs room, which no constraint checks.
           AND (NEW.seat IS NOT NULL OR seatgrid.is_live(OLD.status) OR NOT seatgrid.is_live(NEW.status)) THEN
            RETURN NEW;
        END IF;
    END IF;

    -- An import locks a run FOR UPDATE before it looks for tickets, so one of us waits for the other.
    SELECT id, stops, consist_id, moving, withdrawn INTO run FROM seatgrid.runs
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

    IF NEW.seat IS NULL THEN
        NEW.seat_index := seatgrid.unnumbered_index(run.consist_id, NEW.class, NEW.coach);
        IF NEW.seat_index IS NULL THEN
            RAISE check_violation USING
                MESSAGE = format('the ticket has no seat, but trip %L on %s has no unnumbered class %L%s',
                                 NEW.trip_id, NEW.service_date, NEW.class, ' in coach ' || NEW.coach),
                HINT = 'seatgrid.run_coaches lists its coaches and classes, and says which are numbered.';
        END IF;
        -- An import moves no rider, and a reseating has counted for itself.
        IF seatgrid.is_live(NEW.status) AND current_setting('seatgrid.importing', true) IS DISTINCT FROM 'on'
           AND current_setting('seatgrid.reseating', true) IS DISTINCT FROM 'on' THEN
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

-- refuse_overlap refuses a double sale where the exclusion constraint seat_is_sold_once is missing or not enforced.
-- Two triggers call it. The one before a write locks the run, and so waits for every open sale on that run.
-- The one after the write looks for another live ticket on the same seat and leg.
-- +goose StatementBegin
CREATE OR REPLACE FUNCTION seatgrid.refuse_overlap() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    other bigint;
BEGIN
    IF NEW.seat IS NULL OR NEW.status NOT IN ('held', 'paid', 'collected', 'entered', 'exited') THEN
        RETURN NEW;
    END IF;
    -- A ticket that already overlaps must still pass the gates, and follow its run to a new trip id.
    IF TG_OP = 'UPDATE' AND OLD.status IN ('held', 'paid', 'collected', 'entered', 'exited') THEN
        IF (NEW.id, NEW.service_date, NEW.class, NEW.coach, NEW.seat, NEW.from_stop, NEW.to_stop, NEW.seat_index)
         = (OLD.id, OLD.service_date, OLD.class, OLD.coach, OLD.seat, OLD.from_stop, OLD.to_stop, OLD.seat_index)
           AND ((NEW.trip_id, NEW.run_id) = (OLD.trip_id, OLD.run_id) OR current_setting('seatgrid.importing', true) = 'on') THEN
            RETURN NEW;
        END IF;
    END IF;

    IF TG_WHEN = 'BEFORE' THEN
        PERFORM FROM seatgrid.runs WHERE trip_id = NEW.trip_id AND service_date = NEW.service_date FOR UPDATE;
        RETURN NEW;
    END IF;

    -- The check may have been deferred, so it reads the ticket as it stands now.
    SELECT theirs.id INTO other FROM seatgrid.tickets ours JOIN seatgrid.tickets theirs USING (run_id, seat_index, service_date)
    WHERE ours.id = NEW.id AND run_id = NEW.run_id AND service_date = NEW.service_date
      AND (ours.tableoid, ours.ctid) <> (theirs.tableoid, theirs.ctid)
      AND ours.from_stop < theirs.to_stop AND theirs.from_stop < ours.to_stop
      AND ours.status IN ('held', 'paid', 'collected', 'entered', 'exited')
      AND theirs.status IN ('held', 'paid', 'collected', 'entered', 'exited')
    LIMIT 1;
    IF FOUND THEN
        RAISE exclusion_violation USING
            CONSTRAINT = 'seat_is_sold_once',
            MESSAGE = format('ticket %s has this seat on a leg of the ride, which violates "seat_is_sold_once"', other),
            HINT = 'Choose another seat.';
    END IF;
    RETURN NEW;
END $$;
-- +goose StatementEnd
