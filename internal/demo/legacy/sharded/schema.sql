CREATE TABLE app.orders_{shard} (
    id        bigint PRIMARY KEY,
    buyer     bigint NOT NULL,
    train_no  text NOT NULL,
    ride_date date NOT NULL,          -- the day at the boarding station
    from_name text NOT NULL,
    to_name   text NOT NULL,
    closed    boolean NOT NULL DEFAULT false
);
CREATE INDEX ON app.orders_{shard} (train_no, ride_date);

CREATE TABLE app.item_{shard} (
    id         bigint PRIMARY KEY,    -- unique only within this table
    order_id   bigint NOT NULL,
    class_name text NOT NULL,
    car        int,
    place      text,                  -- as printed, such as 12F
    state      smallint NOT NULL,     -- 0 unpaid, 10 paid, 20 boarded, 30 refunded, 40 timed out
    id_kind    smallint NOT NULL,     -- 1 resident, 2 passport
    document   text NOT NULL,
    passenger  text NOT NULL,
    price      numeric(8, 2) NOT NULL,
    deleted    boolean NOT NULL DEFAULT false
);
CREATE INDEX ON app.item_{shard} (order_id);
