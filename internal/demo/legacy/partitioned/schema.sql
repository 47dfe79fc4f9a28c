CREATE TABLE sales.ticket (
    serial      text,                 -- such as T-00004F2A
    travel_day  date,                 -- the day on which the train sets out
    booking     bigint NOT NULL,
    service     text NOT NULL,        -- the timetable's trip_id
    board_at    smallint NOT NULL,    -- counted from 0
    leave_at    smallint NOT NULL,
    product     text NOT NULL,
    wagon       smallint,             -- null for a standing place
    seat_no     smallint,
    phase       char(1) NOT NULL,     -- R reserved, I issued, U used, X refunded, L lapsed
    holder_kind text NOT NULL,
    holder      bytea NOT NULL,       -- the document's number, encrypted
    holder_name bytea NOT NULL,
    voided_at   timestamptz,
    PRIMARY KEY (serial, travel_day)
) PARTITION BY HASH (travel_day);
CREATE INDEX ON sales.ticket (service, travel_day);

CREATE TABLE sales.ticket_0 PARTITION OF sales.ticket FOR VALUES WITH (MODULUS 3, REMAINDER 0);
CREATE TABLE sales.ticket_1 PARTITION OF sales.ticket FOR VALUES WITH (MODULUS 3, REMAINDER 1);
CREATE TABLE sales.ticket_2 PARTITION OF sales.ticket FOR VALUES WITH (MODULUS 3, REMAINDER 2);

CREATE EXTENSION pgcrypto SCHEMA sales;
CREATE FUNCTION sales.conceal(plain text) RETURNS bytea LANGUAGE sql STABLE
    RETURN sales.encrypt(convert_to(plain, 'UTF8'), 'a made-up secret', 'aes');
CREATE FUNCTION sales.reveal(secret bytea) RETURNS text LANGUAGE sql STABLE
    RETURN convert_from(sales.decrypt(secret, 'a made-up secret', 'aes'), 'UTF8');
REVOKE EXECUTE ON FUNCTION sales.reveal FROM PUBLIC;
