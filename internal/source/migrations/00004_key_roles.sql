-- +goose Up

-- A monitor key reads metrics and status. The name control is reserved for keys that change runs.
ALTER TABLE seatgrid.keys
    DROP CONSTRAINT keys_role_check,
    ADD CONSTRAINT keys_role_check CHECK (role IN ('gate', 'sales', 'monitor', 'control', 'ops'));
