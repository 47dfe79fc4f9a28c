tickets:
  - shards: 0-15
    query: |
      SELECT i.id AS ticket, o.id AS order_key,
             o.train_no AS train, o.ride_date AS date, o.from_name AS "from", o.to_name AS "to",
             i.class_name AS class, i.car AS coach, i.place AS seat,
             CASE WHEN o.closed THEN 'cancelled'
                  WHEN i.state = 0 THEN 'held'
                  WHEN i.state = 10 THEN 'paid'
                  WHEN i.state = 20 THEN 'entered'
                  WHEN i.state = 30 THEN 'refunded'
                  WHEN i.state = 40 THEN 'expired' END AS status,
             CASE i.id_kind WHEN 1 THEN 'resident' ELSE 'passport' END AS id_type,
             i.document AS id_number, i.passenger AS name, (i.price * 100)::bigint AS fare_hundredths
      FROM app.item_{shard} i JOIN app.orders_{shard} o ON o.id = i.order_id
      WHERE NOT i.deleted
    watch:
      app.item_{shard}: {id: ticket}
      app.orders_{shard}: {id: order_key}
