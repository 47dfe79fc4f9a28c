GRANT USAGE ON SCHEMA app TO seatgrid_reader;
CREATE PUBLICATION seatgrid;
DO $$ BEGIN
    FOR shard IN 0..15 LOOP
        EXECUTE format('GRANT SELECT ON app.orders_%s, app.item_%1$s TO seatgrid_reader', shard);
        EXECUTE format('ALTER PUBLICATION seatgrid ADD TABLE app.orders_%s, app.item_%1$s', shard);
    END LOOP;
END $$;
