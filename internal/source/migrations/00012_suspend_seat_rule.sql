-- +goose Up

-- suspend_seat_rule replaces the exclusion constraint on a table of tickets with the triggers lock_run and refuse_overlap.
-- Nodes call it when tickets that already overlap cannot be updated. They do not own the table, so it runs as its owner,
-- and only for a caller who may update tickets. It returns false if it refuses.
--
-- Sales queue behind its lock, so it waits only briefly for that.
-- +goose StatementBegin
CREATE FUNCTION seatgrid.suspend_seat_rule(relation regclass, rule name) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET lock_timeout = '1s' AS $$
BEGIN
    IF NOT has_table_privilege(session_user, 'seatgrid.tickets', 'UPDATE')
       OR NOT EXISTS (SELECT FROM seatgrid.captured WHERE oid = relation AND root = 'tickets') THEN
        RETURN false;
    END IF;
    -- The rule is recognised by its definition, because Postgres chooses its name in a partition. Any other
    -- constraint is the user's own. If there is none of this name, another caller has just dropped it.
    IF EXISTS (SELECT FROM pg_constraint WHERE conrelid = relation AND conname = rule
               AND pg_get_constraintdef(oid) NOT LIKE 'EXCLUDE USING gist (box(point(%seat_index * 256%') THEN
        RETURN false;
    END IF;
    EXECUTE format('ALTER TABLE %s DROP CONSTRAINT IF EXISTS %I, ENABLE ALWAYS TRIGGER lock_run, ENABLE ALWAYS TRIGGER refuse_overlap',
                   relation, rule);
    RETURN true;
END $$;
-- +goose StatementEnd
