-- Restores the triggers, constraints, id range and publication, which are lost if somebody replaces seatgrid.tickets
-- with a copy or drops them by mistake. It changes only what is wrong, because any change to the publication
-- makes the listener take a new snapshot.
DO $$
DECLARE
    tickets   constant regclass := to_regclass('seatgrid.tickets');
    published constant oid[] := ARRAY(SELECT oid FROM seatgrid.captured WHERE top);
    first_id  constant bigint := (SELECT number::bigint << 48 FROM seatgrid.source) + 1;
    last_id   constant bigint := first_id + (1::bigint << 48) - 2;
    first_followed_id constant bigint := first_id + (1::bigint << 52);
    tree      oid[];
    ids       regclass;
    highest   bigint;
    t         regclass;
    splits_runs boolean;
    wanted    record;
BEGIN
    IF tickets IS NULL THEN
        RAISE 'table seatgrid.tickets is missing; restore it or rename its replacement, then migrate again';
    END IF;
    tree := ARRAY(SELECT tickets UNION SELECT relid FROM pg_partition_tree(tickets));

    IF NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = tickets AND tgname = 'place_ticket') THEN
        CREATE TRIGGER place_ticket BEFORE INSERT OR UPDATE ON seatgrid.tickets
        FOR EACH ROW EXECUTE FUNCTION seatgrid.place_ticket();
    END IF;
    FOR t IN SELECT tgrelid FROM pg_trigger WHERE tgrelid = ANY (tree) AND tgname = 'place_ticket' AND tgenabled <> 'A' LOOP
        EXECUTE format('ALTER TABLE %s ENABLE ALWAYS TRIGGER place_ticket', t);
    END LOOP;

    IF NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = tickets AND tgname = 'announce_ticket') THEN
        CREATE TRIGGER announce_ticket AFTER UPDATE ON seatgrid.tickets
        FOR EACH ROW EXECUTE FUNCTION seatgrid.announce_ticket();
    END IF;

    IF NOT EXISTS (SELECT FROM pg_index JOIN pg_attribute ON attrelid = indrelid AND attnum = indkey[0]
                   WHERE indrelid = tickets AND attname = 'run_id' AND indpred IS NULL) THEN
        CREATE INDEX ON seatgrid.tickets (run_id);
    END IF;
    IF NOT EXISTS (SELECT FROM pg_constraint WHERE conrelid = tickets AND confrelid = 'seatgrid.runs'::regclass) THEN
        BEGIN
            ALTER TABLE seatgrid.tickets ADD FOREIGN KEY (run_id) REFERENCES seatgrid.runs;
        EXCEPTION WHEN foreign_key_violation THEN
            NULL; -- Status names the missing run, and the triggers keep the same rule meanwhile.
        END;
    END IF;

    -- A live ticket is a box, with runs along x, and seats and their stops along y. Boxes may not touch.
    -- Every coordinate is exact in a float8. This needs no extension, and GiST is far faster on boxes than on ranges.
    -- A ticket of an unnumbered class has no seat to share, so place_ticket checks that the class has room instead.
    FOR t IN SELECT oid FROM pg_class c WHERE oid = ANY (tree) AND relkind = 'r'
             AND NOT EXISTS (SELECT FROM pg_constraint WHERE conrelid = c.oid AND contype = 'x') LOOP
        BEGIN
            EXECUTE format($rule$
                ALTER TABLE %s ADD %s EXCLUDE USING gist (box(
                    point(run_id, seat_index * 256 + from_stop),
                    point(run_id + 0.5::float8, seat_index * 256 + to_stop - 0.5::float8)) WITH &&)
                WHERE (seat IS NOT NULL AND status IN ('held', 'paid', 'collected', 'entered', 'exited')) DEFERRABLE
            $rule$, t, CASE WHEN to_regclass('seatgrid.seat_is_sold_once') IS NULL THEN 'CONSTRAINT seat_is_sold_once' END);
        EXCEPTION WHEN exclusion_violation THEN
            NULL; -- Status names the tickets that overlap, and the triggers below refuse further ones.
        END;
    END LOOP;

    -- Two slower triggers stand in wherever that rule is not enforced. A table that has the rule needs
    -- them only under session_replication_role = replica. A partitioned table keeps them always on,
    -- because a new partition inherits that state. Triggers fire by name, so lock_run precedes place_ticket.
    IF NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = tickets AND tgname = 'lock_run') THEN
        CREATE TRIGGER lock_run BEFORE INSERT OR UPDATE ON seatgrid.tickets
        FOR EACH ROW EXECUTE FUNCTION seatgrid.refuse_overlap();
    END IF;
    IF NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = tickets AND tgname = 'refuse_overlap') THEN
        CREATE CONSTRAINT TRIGGER refuse_overlap AFTER INSERT OR UPDATE ON seatgrid.tickets DEFERRABLE
        FOR EACH ROW EXECUTE FUNCTION seatgrid.refuse_overlap();
    END IF;
    splits_runs := EXISTS (
        SELECT FROM pg_partitioned_table CROSS JOIN unnest(partattrs::smallint[]) key (number)
        LEFT JOIN pg_attribute ON attrelid = partrelid AND attnum = key.number
        WHERE partrelid = ANY (tree) AND (attname IN ('trip_id', 'service_date', 'run_id')) IS NOT TRUE);
    FOR wanted IN
        SELECT g.oid, tgrelid::regclass AS relation, tgname,
               CASE WHEN NOT splits_runs AND relkind = 'r' AND EXISTS (SELECT FROM pg_constraint WHERE conrelid = tgrelid AND contype = 'x')
               THEN 'REPLICA' ELSE 'ALWAYS' END AS mode
        FROM pg_trigger g JOIN pg_class c ON c.oid = tgrelid
        WHERE tgrelid = ANY (tree) AND tgname IN ('lock_run', 'refuse_overlap')
        ORDER BY relkind = 'r' -- a partitioned table passes its state on, so it goes first
    LOOP
        IF (SELECT tgenabled::text FROM pg_trigger WHERE oid = wanted.oid) <> left(wanted.mode, 1) THEN
            EXECUTE format('ALTER TABLE %s ENABLE %s TRIGGER %I', wanted.relation, wanted.mode, wanted.tgname);
        END IF;
    END LOOP;

    -- Only an import writes these tables, whatever the session's replication role.
    FOR wanted IN
        SELECT relation, name, events, scope, function, tgenabled
        FROM (VALUES
            ('seatgrid.runs'::regclass, 'guard_run', 'INSERT OR UPDATE OR DELETE', 'ROW', 'guard_run'),
            ('seatgrid.runs', 'guard_runs', 'TRUNCATE', 'STATEMENT', 'guard_run'),
            ('seatgrid.edition', 'guard_import', 'UPDATE OR DELETE OR TRUNCATE', 'STATEMENT', 'guard_import'),
            ('seatgrid.shapes', 'guard_import', 'INSERT OR UPDATE OR DELETE OR TRUNCATE', 'STATEMENT', 'guard_import'),
            ('seatgrid.coaches', 'guard_import', 'INSERT OR UPDATE OR DELETE OR TRUNCATE', 'STATEMENT', 'guard_import')
        ) guards (relation, name, events, scope, function)
        LEFT JOIN pg_trigger ON tgrelid = relation AND tgname = name
        WHERE tgenabled IS DISTINCT FROM 'A'
    LOOP
        IF wanted.tgenabled IS NULL THEN
            EXECUTE format($guard$
                CREATE TRIGGER %I BEFORE %s ON %s FOR EACH %s
                WHEN (current_setting('seatgrid.importing', true) IS DISTINCT FROM 'on') EXECUTE FUNCTION seatgrid.%I()
            $guard$, wanted.name, wanted.events, wanted.relation, wanted.scope, wanted.function);
        END IF;
        EXECUTE format('ALTER TABLE %s ENABLE ALWAYS TRIGGER %I', wanted.relation, wanted.name);
    END LOOP;

    -- Each source draws ticket ids from a range of its own.
    IF EXISTS (SELECT FROM pg_attribute WHERE attrelid = tickets AND attname = 'id' AND attidentity = '' AND NOT atthasdef) THEN
        ALTER TABLE seatgrid.tickets ALTER id ADD GENERATED BY DEFAULT AS IDENTITY;
    END IF;
    ids := pg_get_serial_sequence('seatgrid.tickets', 'id');
    IF EXISTS (SELECT FROM pg_sequence WHERE seqrelid = ids AND (seqmin, seqmax) <> (first_id, last_id)) THEN
        EXECUTE format('ALTER SEQUENCE %1$s MINVALUE %2$s MAXVALUE %3$s START %2$s RESTART %2$s', ids, first_id, last_id);
    END IF;
    highest := (SELECT max(id) FROM seatgrid.tickets WHERE id BETWEEN first_id AND last_id);
    IF highest > coalesce(pg_sequence_last_value(ids), 0) THEN
        PERFORM setval(ids, highest);
    END IF;

    ids := pg_get_serial_sequence('seatgrid.followed_tickets', 'id');
    IF EXISTS (SELECT FROM pg_sequence WHERE seqrelid = ids AND seqmin <> first_followed_id) THEN
        EXECUTE format('ALTER SEQUENCE %1$s MINVALUE %2$s MAXVALUE %3$s START %2$s RESTART %2$s',
                       ids, first_followed_id, first_followed_id + (last_id - first_id));
    END IF;

    FOR t IN SELECT oid FROM pg_class WHERE oid = ANY (tree || published) AND relreplident <> 'f' LOOP
        EXECUTE format('ALTER TABLE %s REPLICA IDENTITY FULL', t);
    END LOOP;

    IF EXISTS (SELECT FROM pg_publication WHERE pubname = 'seatgrid' AND puballtables) THEN
        DROP PUBLICATION seatgrid;
    END IF;
    IF NOT EXISTS (SELECT FROM pg_publication WHERE pubname = 'seatgrid') THEN
        CREATE PUBLICATION seatgrid;
    END IF;
    IF NOT EXISTS (SELECT FROM pg_publication
                   WHERE pubname = 'seatgrid' AND pubinsert AND pubupdate AND pubdelete AND pubtruncate AND pubviaroot) THEN
        ALTER PUBLICATION seatgrid SET (publish = 'insert, update, delete, truncate', publish_via_partition_root = true);
    END IF;
    PERFORM seatgrid.publish_generated_columns();
    PERFORM seatgrid.add_witnesses();
    IF (SELECT count(*) = cardinality(published) AND bool_and(prrelid = ANY (published) AND prqual IS NULL AND prattrs IS NULL)
        FROM pg_publication_rel JOIN pg_publication p ON p.oid = prpubid WHERE pubname = 'seatgrid') IS NOT TRUE
       OR EXISTS (SELECT FROM pg_publication_namespace JOIN pg_publication p ON p.oid = pnpubid WHERE pubname = 'seatgrid') THEN
        EXECUTE 'ALTER PUBLICATION seatgrid SET TABLE ' || array_to_string(published::regclass[], ', ');
    END IF;
    INSERT INTO seatgrid.first_fingerprints SELECT root, fingerprint FROM seatgrid.capture_fingerprints WHERE NOT original
    ON CONFLICT (root) DO NOTHING;

    -- A source at version 0 is behind the timetable, so a running node imports that again.
    IF NOT EXISTS (SELECT FROM seatgrid.edition) THEN
        INSERT INTO seatgrid.edition (version, last_day) VALUES (0, '1970-01-01');
    END IF;
END $$;
