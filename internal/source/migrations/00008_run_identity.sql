-- +goose Up

-- A feed may reuse a trip_id for another train, which then needs a trip number of its own. So trip_id is not
-- unique here: it is the id that the trip had when its number was given out.
ALTER TABLE seatgrid.trips DROP CONSTRAINT trips_trip_id_key;

-- A run is withdrawn if the feed has dropped it but it has tickets. It keeps its row, and takes no new sales.
ALTER TABLE seatgrid.runs ADD withdrawn boolean NOT NULL DEFAULT false;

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
         = (OLD.trip_id, OLD.service_date, OLD.class, OLD.coach, OLD.seat, OLD.from_stop, OLD.to_stop, OLD.run_id, OLD.seat_index) THEN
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
-- +goose StatementEnd
