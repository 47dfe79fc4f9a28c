-- +goose Up

-- The triggers that call these functions are in mend.sql, which also restores them.

-- refuse_overlap refuses a double sale where the exclusion constraint seat_is_sold_once is missing or not enforced.
-- Two triggers call it. The one before a write locks the run, and so waits for every open sale on that run.
-- The one after the write looks for another live ticket on the same seat and leg.
-- +goose StatementBegin
CREATE FUNCTION seatgrid.refuse_overlap() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    other bigint;
BEGIN
    IF NEW.status NOT IN ('held', 'paid', 'collected', 'entered', 'exited') THEN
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

-- guard_import refuses a change by hand to a table that only an import may write.
-- +goose StatementBegin
CREATE FUNCTION seatgrid.guard_import() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE restrict_violation USING
        MESSAGE = format('seatgrid.%s cannot be changed by hand', TG_TABLE_NAME),
        HINT = 'Change the feed or plan and run `seatgrid import`.';
END $$;
-- +goose StatementEnd

-- guard_run lets a statement outside an import change only the status of a run. Its comparison leaves out
-- generated columns, because Postgres computes those after a BEFORE trigger has run.
-- +goose StatementBegin
CREATE OR REPLACE FUNCTION seatgrid.guard_run() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    run     seatgrid.runs;
    ignored text[];
BEGIN
    IF TG_OP = 'INSERT' THEN
        -- Fill in the existing run, so that ON CONFLICT can turn the insert into an update.
        SELECT * INTO run FROM seatgrid.runs WHERE trip_id = NEW.trip_id AND service_date = NEW.service_date FOR KEY SHARE;
        IF NOT FOUND THEN
            RAISE foreign_key_violation USING
                MESSAGE = format('trip %L has no run on %s in this database', NEW.trip_id, NEW.service_date),
                HINT = 'Only `seatgrid import` opens runs. Check the date, and the other ticket databases.';
        END IF;
        run.status := NEW.status;
        RETURN run;
    ELSIF TG_OP = 'UPDATE' THEN
        ignored := ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = TG_RELID AND attgenerated <> '') || ARRAY['status'];
        IF to_jsonb(NEW) - ignored = to_jsonb(OLD) - ignored THEN
            RETURN NEW;
        END IF;
    END IF;
    RAISE restrict_violation USING
        MESSAGE = 'only the status of a run can be changed by hand',
        HINT = 'Set status to ''cancelled'' to withdraw a run, or change the feed or plan and run `seatgrid import`.';
END $$;
-- +goose StatementEnd

-- From version 18, Postgres refuses to update a table with REPLICA IDENTITY FULL unless its generated
-- columns are published. Listeners call this too, because the server can be upgraded after a migration.
-- +goose StatementBegin
CREATE FUNCTION seatgrid.publish_generated_columns() RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF EXISTS (SELECT FROM pg_publication p
               WHERE pubname = 'seatgrid' AND to_jsonb(p) ->> 'pubgencols' <> 's' AND pg_has_role(pubowner, 'usage')) THEN
        EXECUTE 'ALTER PUBLICATION seatgrid SET (publish_generated_columns = stored)';
    END IF;
END $$;
-- +goose StatementEnd
