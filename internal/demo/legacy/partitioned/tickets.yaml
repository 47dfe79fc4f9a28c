tickets:
  - query: |
      SELECT serial AS ticket, service AS trip_id, travel_day AS service_date,
             board_at + 1 AS from_stop, leave_at + 1 AS to_stop,
             product AS class, wagon AS coach, seat_no AS seat,
             CASE phase WHEN 'R' THEN 'held' WHEN 'I' THEN 'paid' WHEN 'U' THEN 'entered'
                        WHEN 'X' THEN 'refunded' WHEN 'L' THEN 'expired' END AS status,
             holder_kind AS id_type, sales.reveal(holder) AS id_number, sales.reveal(holder_name) AS name
      FROM sales.ticket
      WHERE voided_at IS NULL
    watch:
      sales.ticket: {serial: ticket, travel_day: service_date}
