openapi: 3.0.3
info:
  title: seatgrid
  version: "1"
  description: |
    Exact remaining seats for a railway, with journeys, gates and orders. Any node answers any call.

    A call with `x-roles` needs an API key of one of those roles; an `ops` key may call everything.
    A read either reflects every commit up to its `as_of`, or fails with 503 and `Retry-After`.
tags:
  - {name: availability, description: Seats and journeys.}
  - {name: timetable, description: "Stations, runs and the open window."}
  - {name: gates, description: "Lookup, gate checks and pickup."}
  - {name: selling, description: "Orders, refunds and changes."}
  - {name: operations, description: Health and audits.}

paths:
  /v1/availability:
    get:
      operationId: availability
      tags: [availability]
      summary: The seats left on every direct ride between two places on a day
      parameters: &queryParameters
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/to"
        - $ref: "#/components/parameters/date"
        - $ref: "#/components/parameters/class"
        - $ref: "#/components/parameters/train"
        - $ref: "#/components/parameters/consistent"
        - $ref: "#/components/parameters/after"
        - $ref: "#/components/parameters/max_staleness"
      responses:
        "200":
          description: The rides that have not left and are not cancelled, in order of departure.
          content: {application/json: {schema: {$ref: "#/components/schemas/Availability"}}}
        default: &problem {$ref: "#/components/responses/Problem"}

  /v1/availability/batch:
    post:
      operationId: batch
      tags: [availability]
      summary: Counts for many queries, in a compact form
      parameters: &freshness
        - $ref: "#/components/parameters/consistent"
        - $ref: "#/components/parameters/after"
        - $ref: "#/components/parameters/max_staleness"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/BatchRequest"}
      responses:
        "200":
          description: One result for each query, in order.
          content: {application/json: {schema: {$ref: "#/components/schemas/Batch"}}}
        default: *problem

  /v1/availability/watch:
    get:
      operationId: watch
      tags: [availability]
      summary: The answer to a query, and again whenever it changes
      description: Send the last event's id as the `Last-Event-ID` header to resume on any node.
      parameters: *queryParameters
      responses:
        "200":
          description: >-
            Server-sent events. An unnamed event's data is an Availability, and its id that answer's position.
            An event named `problem` carries a Problem, and says that the last counts can no longer be vouched for.
          content: {text/event-stream: {schema: {type: string}}}
        default: *problem

  /v1/journeys:
    get:
      operationId: journeys
      tags: [availability]
      summary: The best journeys of a day, with up to two changes
      parameters:
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/to"
        - $ref: "#/components/parameters/date"
        - $ref: "#/components/parameters/class"
        - name: seats
          in: query
          description: Keep to journeys with this many seats on every leg. The default is 1 with `class`, and else 0.
          schema: {type: integer, minimum: 0}
        - {name: changes, in: query, description: The most changes of train., schema: {type: integer, minimum: 0, maximum: 2, default: 2}}
        - $ref: "#/components/parameters/consistent"
        - $ref: "#/components/parameters/after"
        - $ref: "#/components/parameters/max_staleness"
      responses:
        "200":
          description: Journeys, and other ways onto the direct trains that are sold out.
          content: {application/json: {schema: {$ref: "#/components/schemas/Journeys"}}}
        default: *problem

  /v1/cancellations:
    get:
      operationId: cancellations
      tags: [availability]
      summary: The direct rides of a query that are cancelled or not stopping
      parameters: *queryParameters
      responses:
        "200":
          description: The rides that availability leaves out for those reasons, and whose time is still to come.
          content: {application/json: {schema: {$ref: "#/components/schemas/Board"}}}
        default: *problem

  /v1/departures:
    get:
      operationId: departures
      tags: [availability]
      summary: A station's departure board, with expected times and seats
      parameters:
        - {name: station, in: query, required: true, description: "A city, or a station's id, code, name or pinyin.", schema: {type: string}}
        - {name: at, in: query, description: When the board starts. The default and the earliest is now., schema: {type: string, format: date-time}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 500, default: 20}}
        - $ref: "#/components/parameters/consistent"
        - $ref: "#/components/parameters/after"
        - $ref: "#/components/parameters/max_staleness"
      responses:
        "200":
          description: The first departures within 24 hours, in order of expected departure.
          content: {application/json: {schema: {$ref: "#/components/schemas/Board"}}}
        default: *problem

  /v1/stations:
    get:
      operationId: stations
      tags: [timetable]
      summary: Stations and cities by the start of their name, code, pinyin or initials
      parameters:
        - {name: q, in: query, schema: {type: string}, example: bjn}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 100, default: 10}}
      responses:
        "200":
          description: The matches, best first.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Places"}
        default: *problem

  /v1/timetable:
    get:
      operationId: timetable
      tags: [timetable]
      summary: The open window, the classes and the railway's clock
      responses:
        "200":
          description: The timetable in force.
          content: {application/json: {schema: {$ref: "#/components/schemas/Timetable"}}}
        default: *problem

  /v1/runs/{trip_id}/{service_date}:
    get:
      operationId: run
      tags: [timetable]
      summary: A run's stops, and its counts and fares for every pair of them
      description: The train's public number may stand in for the trip_id. If several trips have it that day, the reply is 400 `ambiguous_train`.
      parameters:
        - {name: trip_id, in: path, required: true, schema: {type: string}, example: G5}
        - {name: service_date, in: path, required: true, schema: {$ref: "#/components/schemas/Date"}}
        - $ref: "#/components/parameters/consistent"
        - $ref: "#/components/parameters/after"
        - $ref: "#/components/parameters/max_staleness"
      responses:
        "200":
          description: The run.
          content: {application/json: {schema: {$ref: "#/components/schemas/Run"}}}
        default: *problem
    patch:
      operationId: patchRun
      tags: [operations]
      summary: Cancel, delay or otherwise change one run
      security: [{key: []}]
      x-roles: [control]
      parameters:
        - {name: trip_id, in: path, required: true, schema: {type: string}, example: G5}
        - {name: service_date, in: path, required: true, schema: {$ref: "#/components/schemas/Date"}}
        - {name: dry_run, in: query, schema: {type: boolean}, description: Say who would be affected and change nothing.}
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/RunPatchRequest"}}}
      responses:
        "200":
          description: The tickets that the change affects.
          content: {application/json: {schema: {$ref: "#/components/schemas/RunPatchResult"}}}
        default: *problem

  /v1/run-log:
    get:
      operationId: runLog
      tags: [operations]
      summary: Who changed runs or let passengers through gates, and why
      security: [{key: []}]
      x-roles: [control]
      parameters:
        - {name: trip_id, in: query, schema: {type: string}, description: "With service_date, the one run to show."}
        - {name: service_date, in: query, schema: {$ref: "#/components/schemas/Date"}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 10000, default: 100}}
      responses:
        "200":
          description: The newest entries.
          content: {application/json: {schema: {$ref: "#/components/schemas/RunLog"}}}
        default: *problem

  /v1/gates/override:
    post:
      operationId: overrideGate
      tags: [gates]
      summary: Let a passenger through whatever the gate says, and record it
      security: [{key: []}]
      x-roles: [gate]
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/GateOverride"}}}
      responses:
        "200":
          description: An admission.
          content: {application/json: {schema: {$ref: "#/components/schemas/Verdict"}}}
        default: *problem

  /v1/tickets/lookup:
    post:
      operationId: lookup
      tags: [gates]
      summary: A passenger's live tickets in every source
      security: &key [{key: []}]
      x-roles: [gate, sales]
      parameters: *freshness
      requestBody: &document
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Document"}}}
      responses:
        "200":
          description: The tickets, in order of departure.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Tickets"}
        default: *problem

  /v1/gates/check:
    post:
      operationId: checkGate
      tags: [gates]
      summary: Admit a passenger, once, or say why not
      security: *key
      x-roles: [gate]
      parameters:
        - $ref: "#/components/parameters/IdempotencyKey"
        - $ref: "#/components/parameters/consistent"
        - $ref: "#/components/parameters/after"
        - $ref: "#/components/parameters/max_staleness"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/GateCheck"}
      responses:
        "200":
          description: The verdict, whether it admits or refuses.
          content: {application/json: {schema: {$ref: "#/components/schemas/Verdict"}}}
        default: *problem

  /v1/tickets/{id}/collect:
    post:
      operationId: collect
      tags: [gates]
      summary: Mark a paid ticket as picked up, once
      security: *key
      x-roles: [gate]
      parameters:
        - $ref: "#/components/parameters/ticket"
        - $ref: "#/components/parameters/IdempotencyKey"
        - $ref: "#/components/parameters/consistent"
        - $ref: "#/components/parameters/after"
        - $ref: "#/components/parameters/max_staleness"
      requestBody: *document
      responses:
        "200":
          description: The ticket, to print.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/CollectedTicket"}
        default: *problem

  /v1/orders:
    post:
      operationId: placeOrder
      tags: [selling]
      summary: Queue an order for seats
      security: *key
      x-roles: [sales]
      parameters:
        - $ref: "#/components/parameters/IdempotencyKey"
        - $ref: "#/components/parameters/wait"
        - $ref: "#/components/parameters/consistent"
        - $ref: "#/components/parameters/after"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/NewOrder"}
      responses:
        "200": &order
          description: The order.
          content: {application/json: {schema: {$ref: "#/components/schemas/Order"}}}
        "202": &queued
          description: The order, which is still queued.
          content: {application/json: {schema: {$ref: "#/components/schemas/Order"}}}
        default: *problem

  /v1/orders/{id}:
    get:
      operationId: order
      tags: [selling]
      summary: An order as it now stands
      security: *key
      x-roles: [sales]
      parameters:
        - $ref: "#/components/parameters/order"
        - $ref: "#/components/parameters/wait"
        - {name: names, in: query, description: Add the passengers' names., schema: {type: boolean}}
      responses: {"200": *order, default: *problem}

  /v1/orders/{id}/pay:
    post:
      operationId: pay
      tags: [selling]
      summary: Turn a held order into a paid one; safe to repeat
      security: *key
      x-roles: [sales]
      parameters: [{$ref: "#/components/parameters/order"}]
      responses: {"200": *order, default: *problem}

  /v1/orders/{id}/cancel:
    post:
      operationId: cancel
      tags: [selling]
      summary: End an order that is not paid for; safe to repeat
      security: *key
      x-roles: [sales]
      parameters: [{$ref: "#/components/parameters/order"}]
      responses: {"200": *order, default: *problem}

  /v1/tickets/{id}/refund:
    post:
      operationId: refund
      tags: [selling]
      summary: End a paid ticket and free its seat; safe to repeat
      security: *key
      x-roles: [sales]
      parameters: [{$ref: "#/components/parameters/ticket"}]
      responses:
        "200":
          description: The refunded ticket.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/RefundedTicket"}
        default: *problem

  /v1/tickets/{id}/change:
    post:
      operationId: change
      tags: [selling]
      summary: Swap a paid ticket for one on another ride
      security: *key
      x-roles: [sales]
      parameters:
        - $ref: "#/components/parameters/ticket"
        - $ref: "#/components/parameters/IdempotencyKey"
        - $ref: "#/components/parameters/wait"
        - $ref: "#/components/parameters/consistent"
        - $ref: "#/components/parameters/after"
      requestBody:
        required: true
        description: A field that is left out stays as on the old ticket.
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Change"}
      responses:
        "200":
          description: The new ticket.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/ChangedTicket"}
        "202": *queued
        default: *problem

  /v1/nodes:
    get:
      operationId: nodes
      tags: [operations]
      summary: The addresses of the nodes that answer and mean to stay
      responses:
        "200":
          description: The nodes. A scratch grid lists none.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Nodes"}
        default: *problem

  /healthz:
    get:
      operationId: alive
      tags: [operations]
      summary: Whether the node is running
      responses:
        "200":
          description: It is.
          content: {application/json: {schema: {type: object, required: [alive], properties: {alive: {type: boolean}}}}}
        default: *problem

  /readyz:
    get:
      operationId: ready
      tags: [operations]
      summary: Whether a load balancer should send requests to the node
      responses:
        "200":
          description: It answers for every partition, or a source has a fault that no other node would overcome.
          content: {application/json: {schema: {type: object, required: [ready], properties: {ready: {type: boolean}}}}}
        default: *problem

  /metrics:
    get:
      operationId: metrics
      tags: [operations]
      summary: This node's metrics
      security: *key
      x-roles: [monitor]
      responses:
        "200":
          description: Prometheus text.
          content: {text/plain: {schema: {type: string}}}
        default: *problem

  /v1/status:
    get:
      operationId: status
      tags: [operations]
      summary: The cluster's state, as this node sees it
      security: *key
      x-roles: [monitor]
      responses:
        "200":
          description: The state, healthy or not.
          content: {application/json: {schema: {$ref: "#/components/schemas/Status"}}}
        default: *problem

  /v1/realtime:
    post:
      operationId: postRealtime
      tags: [operations]
      summary: Take in GTFS-Realtime trip updates
      security: *key
      x-roles: [control]
      requestBody:
        required: true
        description: A FeedMessage in protobuf, of up to 16 MiB.
        content: {application/x-protobuf: {schema: {type: string, format: binary}}}
      responses:
        "200":
          description: The message could be read. Its outcome says whether it counts.
          content: {application/json: {schema: {$ref: "#/components/schemas/RealtimeResult"}}}
        default: *problem

  /v1/inspect:
    get:
      operationId: inspect
      tags: [operations]
      summary: Where a run lives in the grid
      security: *key
      x-roles: [ops]
      parameters:
        - {name: train, in: query, required: true, description: A train's number or a trip id., schema: {type: string}, example: G5}
        - {name: date, in: query, required: true, description: The run's service date., schema: {$ref: "#/components/schemas/Date"}}
      responses:
        "200":
          description: The run's place and copies, whether or not they can answer queries.
          content: {application/json: {schema: {$ref: "#/components/schemas/Inspection"}}}
        default: *problem

  /v1/manifests/{trip_id}/{service_date}:
    get:
      operationId: manifest
      tags: [operations]
      summary: List the tickets of a run
      security: *key
      x-roles: [control]
      parameters: &soldRun
        - {name: trip_id, in: path, required: true, schema: {type: string}}
        - {name: service_date, in: path, required: true, schema: {type: string}}
      responses:
        "200":
          description: The live and displaced tickets, whoever sold them, as Postgres has them now.
          content: {application/json: {schema: {$ref: "#/components/schemas/Manifest"}}}
        default: *problem

  /v1/refunds/{trip_id}/{service_date}:
    post:
      operationId: refundAll
      tags: [operations]
      summary: Refund the stranded passengers of a run
      description: It is safe to interrupt. A second call deals with the tickets that are left.
      security: *key
      x-roles: [control]
      parameters: *soldRun
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/RefundAllRequest"}
      responses: &runTickets
        "200":
          description: JSON Lines. Each line reports progress, and the last holds the report or the problem.
          content: {application/x-ndjson: {schema: {$ref: "#/components/schemas/RunTicketsLine"}}}
        default: *problem

  /v1/rebookings/{trip_id}/{service_date}:
    post:
      operationId: rebookAll
      tags: [operations]
      summary: Put the stranded passengers of a run on the next trains with seats
      description: It is safe to interrupt. A second call deals with the tickets that are left.
      security: *key
      x-roles: [control]
      parameters: *soldRun
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/RebookAllRequest"}
      responses: *runTickets

  /v1/verify:
    post:
      operationId: verify
      tags: [operations]
      summary: Compare every copy with Postgres
      security: *key
      x-roles: [ops]
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/VerifyRequest"}
      responses: &audit
        "200":
          description: JSON Lines. Each line reports progress, and the last holds the report or the problem.
          content: {application/x-ndjson: {schema: {$ref: "#/components/schemas/AuditLine"}}}
        default: *problem

  /v1/replay:
    post:
      operationId: replay
      tags: [operations]
      summary: Rebuild every copy from the journal
      security: *key
      x-roles: [ops]
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/ReplayRequest"}
      responses: *audit

  /openapi.yaml:
    get:
      operationId: openAPI
      tags: [operations]
      summary: This file
      responses:
        "200":
          description: This file.
          content: {application/yaml: {schema: {type: string}}}
        default: *problem

x-webhooks:
  order:
    post:
      summary: An order has changed its status
      parameters: &signed
        - {name: Seatgrid-Timestamp, in: header, required: true, description: Unix seconds., schema: {type: string}}
        - name: Seatgrid-Signature
          in: header
          required: true
          description: The HMAC-SHA256 of the timestamp, a dot and the body, in hex.
          schema: {type: string}
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/OrderEvent"}}}
      responses: &delivered
        2XX: {description: "The event is delivered. After any other answer it is sent again, for up to 72 hours."}
  ticket:
    post:
      summary: Something has happened to a ticket, whoever sold it
      parameters: *signed
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/TicketEvent"}}}
      responses: *delivered

components:
  securitySchemes:
    key: {type: http, scheme: bearer, description: A key from `seatgrid keys add`.}

  parameters:
    from: {name: from, in: query, required: true, description: "A city, stop id, stop code, name, translation or pinyin.", schema: {type: string}, example: 北京}
    to: {name: to, in: query, required: true, description: Likewise., schema: {type: string}, example: shanghai}
    date: {name: date, in: query, description: The day at the boarding station. The default is today., schema: {$ref: "#/components/schemas/Date"}}
    class: {name: class, in: query, description: Keep to this class., schema: {type: string}}
    train: {name: train, in: query, description: Keep to this train number or trip_id., schema: {type: string}}
    consistent: {name: consistent, in: query, description: Wait for everything committed before the request., schema: {type: boolean}}
    after: {name: after, in: query, description: Wait for this position., schema: {$ref: "#/components/schemas/Position"}}
    max_staleness: {name: max_staleness, in: query, description: Fail rather than answer from older data., schema: {type: string, default: 15s}}
    ticket: {name: id, in: path, required: true, schema: {$ref: "#/components/schemas/TicketIDText"}}
    order: {name: id, in: path, required: true, schema: {type: string}}
    wait:
      name: wait
      in: query
      description: Hold the reply this long, up to 30s, while the order is queued. The default is 0, and 10s for a change.
      schema: {type: string, example: 5s}
    IdempotencyKey:
      name: Idempotency-Key
      in: header
      description: Unique to one gate check, pickup, order or change. A repeat with the same API key gets the same answer.
      schema: {type: string, maxLength: 200}

  responses:
    Problem:
      description: A refusal or a failure. A 429 or 503 is worth trying again.
      headers:
        Retry-After: {description: Seconds to wait., schema: {type: integer}}
      content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}

  schemas:
    Problem:
      description: An RFC 9457 problem document. It never repeats a document number or a name.
      type: object
      required: [title, status, code, detail]
      properties:
        title: {type: string}
        status: {type: integer}
        code: {type: string, description: "Stable, for programs.", example: unknown_place}
        detail: {type: string, description: "The cause and the next step, for people."}
        candidates: {type: array, items: {type: string}, description: What a place or class or train number may have meant.}
    Date: {type: string, format: date, description: A calendar day., example: "2027-01-10"}
    LocalTime: {type: string, format: date-time, description: In the station's own UTC offset.}
    Position: {type: string, description: A point in the change stream. Several joined by a dot stand for the later of each.}
    Stop: {type: integer, minimum: 1, maximum: 255, description: "A position along the trip, from 1."}
    Counts: {type: object, description: By class., additionalProperties: {type: integer, minimum: 0}}
    Fare: {type: number, description: In the timetable's currency. On a ticket it is the fare paid. Left out where it is not known.}
    TicketID: {type: integer, format: int64, description: Unique across the cluster.}
    OrderID: {type: string, description: Unique across the cluster.}
    TicketIDText: {type: string, pattern: "^-?[0-9]+$", description: "A ticket's id as text. JavaScript rounds the number if it is above 2^53."}
    StationNames: {type: object, description: By station id., additionalProperties: {type: string}}
    Hint: {type: string, description: Set when nothing was found and a resident ID fails its check digit.}
    Stamp:
      description: How fresh an answer is.
      type: object
      required: [as_of, position]
      properties:
        as_of: {type: string, format: date-time, description: The answer reflects every commit up to this moment.}
        position: {$ref: "#/components/schemas/Position"}
    Query:
      description: The rides between two places on a day.
      type: object
      required: [from, to]
      properties:
        from: {type: string}
        to: {type: string}
        date: {type: string, description: "The day at the boarding station, such as 2027-01-10. The default is today."}
        class: {type: string}
        train: {type: string}
    Ride:
      description: A run from one stop to a later one.
      type: object
      required: [trip_id, train, service_date, from, to, from_stop, to_stop, departs, arrives]
      properties:
        trip_id: {type: string}
        train: {type: string}
        mode: {type: string, description: "Absent for a train. Otherwise `bus`, `tram`, `metro`, `ferry`, `cable` or `other`."}
        times: {type: string, description: "`estimated` if the feed gives only how often the trip runs. Otherwise absent."}
        service_date: {$ref: "#/components/schemas/Date"}
        from: {type: string}
        to: {type: string}
        from_stop: {$ref: "#/components/schemas/Stop"}
        to_stop: {$ref: "#/components/schemas/Stop"}
        departs: {$ref: "#/components/schemas/LocalTime"}
        arrives: {$ref: "#/components/schemas/LocalTime"}
        expected_departs: &expected {type: string, format: date-time, description: "In local time, and set only where it differs from the timetable."}
        expected_arrives: *expected
    RunPatch:
      description: Changes to one run. Each field replaces its former value, and a field that is left out stays.
      type: object
      properties:
        status: {type: string, enum: [open, cancelled], description: Either open or cancelled.}
        delays: {type: array, x-go-type-skip-optional-pointer: false, x-omitempty: false, x-omitzero: true, items: {$ref: "#/components/schemas/Delay"}, description: An empty list leaves the times to the realtime feed.}
        skipped_stops: {type: array, x-go-type-skip-optional-pointer: false, x-omitempty: false, x-omitzero: true, items: {$ref: "#/components/schemas/Stop"}}
        closed: {type: array, x-go-type-skip-optional-pointer: false, x-omitempty: false, x-omitzero: true, items: {$ref: "#/components/schemas/Closure"}}
        consist: {type: string, x-go-type-skip-optional-pointer: false, x-omitempty: false, x-omitzero: true, description: A name from the plan. The empty name goes back to the planned consist.}
    RunPatchRequest:
      description: A change to a run, with who makes it and why.
      allOf:
        - $ref: "#/components/schemas/RunPatch"
        - $ref: "#/components/schemas/Justification"
    Justification:
      description: What the log records beside the name of the caller's key.
      type: object
      properties:
        reason: {type: string, maxLength: 500}
        by: {type: string, maxLength: 500, description: "The person who acts, if several share the key."}
    Delay:
      description: How late a run is, from a stop until that of the next entry.
      type: object
      required: [stop, minutes]
      properties:
        stop: {$ref: "#/components/schemas/Stop"}
        minutes: {type: integer, minimum: 0, maximum: 2880}
    Closure:
      description: A coach, one class of it, or one seat. A seat needs a class only if its coach has several.
      type: object
      required: [coach]
      properties:
        coach: {type: integer}
        class: {type: string}
        seat: {type: integer, x-go-type-skip-optional-pointer: false}
    RunPatchResult:
      description: What a change did to a run's tickets or, in a dry run, would do. Each list is repeated as text.
      type: object
      required: [dry_run, affected, reseated, displaced, released, without_seat, affected_text, reseated_text, displaced_text, released_text, without_seat_text]
      properties:
        position: {$ref: "#/components/schemas/Position"}
        dry_run: {type: boolean}
        affected: {type: array, items: &ticketID {$ref: "#/components/schemas/TicketID"}, description: "Every ticket whose ride is cancelled, reinstated or retimed, and all those below."}
        reseated: {type: array, items: *ticketID, description: These have another seat.}
        displaced: {type: array, items: *ticketID, description: These have lost their seat.}
        released: {type: array, items: *ticketID, description: "These were unpaid and found no seat, so they are cancelled."}
        without_seat: {type: array, items: *ticketID, description: "Followed tickets whose seats are gone, which the railway must move."}
        affected_text: &ticketIDTexts {type: array, items: {$ref: "#/components/schemas/TicketIDText"}}
        reseated_text: *ticketIDTexts
        displaced_text: *ticketIDTexts
        released_text: *ticketIDTexts
        without_seat_text: *ticketIDTexts
    RunLog:
      description: Changes to runs and overrides at gates, newest first.
      type: object
      required: [entries]
      properties:
        entries: {type: array, items: {$ref: "#/components/schemas/RunLogEntry"}}
        current: {description: "For one run, what operators have said and still holds.", x-go-type: RunPatch, x-go-type-skip-optional-pointer: false, allOf: [{$ref: "#/components/schemas/RunPatch"}]}
        consists: {type: array, items: {type: string}, description: The names of the plan's consists.}
    RunLogEntry:
      description: One change to a run, or one override at a gate.
      type: object
      required: [at, by, reason]
      properties:
        at: {type: string, format: date-time}
        by: {type: string, description: "The name of the key, and then the person in brackets if one was named."}
        reason: {type: string}
        trip_id: {type: string}
        service_date: {$ref: "#/components/schemas/Date"}
        change: {x-go-type: RunPatch, x-go-type-skip-optional-pointer: false, allOf: [{$ref: "#/components/schemas/RunPatch"}]}
        override: {x-go-type: LoggedOverride, x-go-type-skip-optional-pointer: false, allOf: [{$ref: "#/components/schemas/LoggedOverride"}]}
    LoggedOverride:
      description: A passenger whom staff let through.
      type: object
      required: [station, direction, refusal]
      properties:
        station: {type: string}
        direction: {$ref: "#/components/schemas/Direction"}
        refusal: {type: string, description: The reason that the gate had given.}
        ticket_text: {$ref: "#/components/schemas/TicketIDText"}
    GateOverride:
      description: One passenger whom staff let through a gate, and why. The reason is required.
      allOf:
        - $ref: "#/components/schemas/GateCheck"
        - $ref: "#/components/schemas/Justification"
    Exact:
      type: boolean
      description: >-
        Present only when it is false: a row of the railway's own databases may belong to this run and could not be
        placed, so fewer seats may be left than the counts say.
    Row:
      description: A ride with its seats.
      allOf:
        - $ref: "#/components/schemas/Ride"
        - type: object
          required: [remaining]
          properties:
            remaining: {$ref: "#/components/schemas/Counts"}
            exact: {$ref: "#/components/schemas/Exact"}
            waitlist: {type: array, items: {type: string}, description: The sold-out classes whose waitlist is open.}
            on_sale_at: {type: string, format: date-time, description: Set while the run's sale has yet to open.}
    Availability:
      description: The answer to a query.
      allOf:
        - $ref: "#/components/schemas/Stamp"
        - type: object
          required: [places, stations, trains]
          properties:
            places: {$ref: "#/components/schemas/QueryPlaces"}
            stations: {$ref: "#/components/schemas/StationNames"}
            trains: {type: array, items: {$ref: "#/components/schemas/Row"}}
    Board:
      description: The next departures from a station or a city.
      allOf:
        - $ref: "#/components/schemas/Stamp"
        - type: object
          required: [stations, departures]
          properties:
            stations: {$ref: "#/components/schemas/StationNames"}
            departures: {type: array, items: {$ref: "#/components/schemas/Departure"}}
    Departure:
      description: A ride from the board's station to the last stop that its run serves. One that cannot be taken has no seats.
      allOf:
        - $ref: "#/components/schemas/Ride"
        - type: object
          required: [status]
          properties:
            status: {type: string, enum: [on_time, late, early, cancelled, not_stopping], description: A train within a minute of its time is on_time.}
            remaining: {$ref: "#/components/schemas/Counts"}
            waitlist: {type: array, items: {type: string}, description: The sold-out classes whose waitlist is open.}
            on_sale_at: {type: string, format: date-time, description: Set while the run's sale has yet to open.}
    RealtimeResult:
      description: What became of a GTFS-Realtime message.
      type: object
      required: [outcome, position, timestamp, expires, runs, unknown_trips, invalid_trips, unknown_stops]
      properties:
        outcome: {type: string, enum: [applied, expired, superseded], description: Only an applied message changes anything.}
        position: {$ref: "#/components/schemas/Position"}
        timestamp: {type: string, format: date-time, description: When the message was made.}
        expires: {type: string, format: date-time, description: "When it stops counting, on the railway's clock."}
        runs: {type: integer, description: How many runs it describes.}
        unknown_trips: {type: integer, description: Updates for which the timetable has no run on sale.}
        invalid_trips: {type: integer, description: Updates whose dates or times cannot be right.}
        unknown_stops: {type: integer, description: Entries for a stop that their trip lacks.}
        examples: {type: array, items: {type: string}, description: The first ten things that were passed over.}
    BatchRequest:
      description: Many queries in one call.
      type: object
      required: [queries]
      properties:
        queries:
          type: array
          minItems: 1
          maxItems: 5000
          items: {$ref: "#/components/schemas/Query"}
    Batch:
      allOf:
        - $ref: "#/components/schemas/Stamp"
        - type: object
          required: [results, classes]
          properties:
            classes: {type: array, description: Lists of class names., items: {type: array, items: {type: string}}}
            results:
              type: array
              items:
                type: object
                properties:
                  error: {$ref: "#/components/schemas/Problem"}
                  inexact:
                    type: array
                    description: The indexes in `trains`, from 0, of the rows whose counts are not exact. Absent if there are none.
                    items: {type: integer}
                  trains:
                    type: array
                    items:
                      type: array
                      minItems: 6
                      description: >-
                        trip_id; how many days the service date lies before the query's date; from_stop; to_stop;
                        an index into `classes`; then a count for each class of that list.
                      items: {oneOf: [{type: string}, {type: integer}]}
    Leg:
      description: One ride of a journey, with the class to buy.
      allOf:
        - $ref: "#/components/schemas/Row"
        - type: object
          required: [class]
          properties:
            class: {type: string, description: "The class asked for, or else the one with most seats left. Standing places are chosen only if no seats suffice."}
            fare: {$ref: "#/components/schemas/Fare"}
    Legs:
      type: array
      description: The rides in order. They can be handed to an order as they are.
      items: {$ref: "#/components/schemas/Leg"}
    Journey:
      description: A way to travel.
      type: object
      required: [legs, changes]
      properties:
        legs: {$ref: "#/components/schemas/Legs"}
        changes: {type: integer}
    Alternative:
      description: Another way onto a sold-out ride.
      type: object
      required: [kind, ride, legs]
      properties:
        kind: {type: string, enum: [seat_change, longer_ticket], description: Either seat_change or longer_ticket.}
        ride: {$ref: "#/components/schemas/Ride"}
        legs: {$ref: "#/components/schemas/Legs"}
    Journeys:
      description: The best journeys of a day.
      allOf:
        - $ref: "#/components/schemas/Stamp"
        - type: object
          required: [places, stations, journeys, alternatives]
          properties:
            places: {$ref: "#/components/schemas/QueryPlaces"}
            stations: {$ref: "#/components/schemas/StationNames"}
            journeys:
              type: array
              items: {$ref: "#/components/schemas/Journey"}
            alternatives:
              type: array
              items: {$ref: "#/components/schemas/Alternative"}
    Place:
      description: A station or a city.
      type: object
      required: [id, name, kind]
      properties:
        id: {type: string, description: Names this very place as `from` or `to`.}
        code: {type: string}
        name: {type: string}
        kind: {type: string, enum: [station, city], description: Either station or city.}
        city: {type: string}
        pinyin: {type: string}
    QueryPlaces:
      description: What a query's `from` and `to` were taken to mean. Each has its id, name and kind.
      type: object
      required: [from, to]
      properties:
        from: {$ref: "#/components/schemas/Place"}
        to: {$ref: "#/components/schemas/Place"}
    Places:
      description: The places that match a search, best first.
      type: object
      required: [stations]
      properties: {stations: {type: array, items: {$ref: "#/components/schemas/Place"}}}
    Timetable:
      description: What is on sale.
      type: object
      required: [version, now, zone, first_day, last_day, classes, currency]
      properties:
        version: {type: integer}
        now: {type: string, format: date-time, description: The railway's clock.}
        zone: {type: string}
        first_day: {$ref: "#/components/schemas/Date"}
        last_day: {$ref: "#/components/schemas/Date"}
        classes: {type: array, items: {type: string}}
        currency: {type: string}
    Run:
      description: A trip on its service day.
      allOf:
        - $ref: "#/components/schemas/Stamp"
        - type: object
          required: [trip_id, train, service_date, status, currency, seats, stops, rides]
          properties:
            trip_id: {type: string}
            train: {type: string}
            service_date: {$ref: "#/components/schemas/Date"}
            status: {type: string, enum: [open, cancelled, withdrawn], description: "Either open, cancelled, or withdrawn if the feed has dropped a run that has tickets."}
            currency: {type: string}
            seats: {$ref: "#/components/schemas/Counts"}
            exact: {$ref: "#/components/schemas/Exact"}
            stops:
              type: array
              items: {$ref: "#/components/schemas/RunStop"}
            rides:
              type: array
              items: {$ref: "#/components/schemas/RunRide"}
    RunStop:
      description: One call of a run at a station.
      type: object
      required: [stop, station, name, arrives, departs, board, alight]
      properties:
        stop: {$ref: "#/components/schemas/Stop"}
        station: {type: string}
        name: {type: string}
        arrives: {$ref: "#/components/schemas/LocalTime"}
        departs: {$ref: "#/components/schemas/LocalTime"}
        board: {type: boolean}
        alight: {type: boolean}
        expected_arrives: *expected
        expected_departs: *expected
        skipped: {type: boolean, description: "Set if this run passes without calling, so that nobody can board or alight."}
    RunRide:
      description: The seats and fares between two stops of a run, by class.
      type: object
      required: [from_stop, to_stop, remaining, fares]
      properties:
        from_stop: {$ref: "#/components/schemas/Stop"}
        to_stop: {$ref: "#/components/schemas/Stop"}
        remaining: {$ref: "#/components/schemas/Counts"}
        fares: {type: object, additionalProperties: {$ref: "#/components/schemas/Fare"}}
    Document:
      description: A passenger's identity document. The default type is `resident`.
      type: object
      required: [id_number]
      properties:
        id_type: {type: string, default: resident, example: passport}
        id_number: {type: string, description: "Spaces, letter case and full-width characters make no difference."}
    Ticket:
      description: A seat on a ride. A `displaced` ticket has lost its seat, so its `coach` and `seat` are null and it has no `label`.
      allOf:
        - $ref: "#/components/schemas/Ride"
        - type: object
          required: [id, id_text, status, from_name, to_name, class, coach, seat]
          properties:
            id: {$ref: "#/components/schemas/TicketID"}
            id_text: {$ref: "#/components/schemas/TicketIDText"}
            status: {type: string, enum: [held, paid, collected, entered, exited, displaced, cancelled, expired, refunded, changed]}
            train_status: {type: string, enum: [cancelled, stop_skipped, late], description: "Set if the run is cancelled, skips the ride's first or last stop, or is late at either."}
            from_name: {type: string}
            to_name: {type: string}
            class: {type: string}
            coach: {type: integer, nullable: true, description: Null if a ticket of an unnumbered class names no coach.}
            seat: {type: integer, nullable: true, description: From 1 within the coach and class. Null in an unnumbered class.}
            label: {type: string, description: The seat as it is printed.}
            fare: {$ref: "#/components/schemas/Fare"}
            railway_key: {type: string, description: "The railway's own key of a followed ticket. Only a pickup returns it."}
            railway_database: {type: string, description: The mapping's name for the database that has that key.}
            railway_part: {type: string, description: "The watched table that has that key, which tells shards apart.", example: app.item_7}
    Tickets:
      description: A passenger's live tickets, in order of departure.
      allOf:
        - $ref: "#/components/schemas/Stamp"
        - type: object
          required: [tickets]
          properties:
            tickets: {type: array, items: {$ref: "#/components/schemas/Ticket"}}
            hint: {$ref: "#/components/schemas/Hint"}
    Direction: {type: string, enum: [entry, exit], description: The way through a gate.}
    GateCheck:
      description: One passenger at one gate.
      allOf:
        - $ref: "#/components/schemas/Document"
        - type: object
          required: [station, direction]
          properties:
            station: {type: string, description: "A station's id, code or name."}
            direction: {$ref: "#/components/schemas/Direction"}
            provisional: {type: boolean, description: "While a ticket database is down, give a verdict from memory in place of a 503."}
            max_age_seconds: {type: integer, minimum: 1, maximum: 3600, default: 3600, description: How old the data behind a provisional verdict may be.}
    Verdict:
      description: Whether a gate opens, and why.
      type: object
      required: [admit, reason, message, ticket]
      properties:
        admit: {type: boolean}
        refunded:
          description: A refunded ticket that explains a `no_ticket` or `wrong_station`. Only a check with `consistent=true` looks for one.
          x-go-type: Ticket
          x-go-type-skip-optional-pointer: false
          allOf: [{$ref: "#/components/schemas/Ticket"}]
        provisional: {type: boolean, description: "The verdict is from memory. An admission is written once the database is back, and has no position."}
        as_of: {type: string, format: date-time, description: A provisional verdict reflects every commit up to this moment.}
        overridden: {type: string, description: "After an override, the reason for which the gate would have stayed shut."}
        reason: {type: string, enum: [ok, no_ticket, unpaid, wrong_station, too_early, train_left, train_cancelled, stop_skipped, displaced, already_used, not_entered]}
        message: {type: string}
        ticket:
          description: The ticket that admits, or that best explains the refusal.
          nullable: true
          allOf: [{$ref: "#/components/schemas/Ticket"}]
        hint: {$ref: "#/components/schemas/Hint"}
        position: {$ref: "#/components/schemas/Position"}
    CollectedTicket:
      description: A ticket that has just been picked up, with the name to print on it.
      allOf:
        - $ref: "#/components/schemas/Ticket"
        - type: object
          required: [name]
          properties:
            name: {type: string, description: "It is empty for a followed ticket, whose name stays in the railway's database."}
            position: {$ref: "#/components/schemas/Position"}
    Wish: {type: string, enum: [window, aisle, lower, middle, upper], description: "The kind of seat or berth that is preferred: window, aisle, lower, middle or upper."}
    OrderLeg:
      description: A ride to buy.
      type: object
      properties:
        trip_id: {type: string}
        service_date: {$ref: "#/components/schemas/Date"}
        from_stop: {$ref: "#/components/schemas/Stop"}
        to_stop: {$ref: "#/components/schemas/Stop"}
        class: {type: string}
    Passenger:
      description: Someone to buy for.
      allOf:
        - $ref: "#/components/schemas/Document"
        - type: object
          required: [name]
          properties:
            name: {type: string, description: It must have a letter in it.}
            wish: {$ref: "#/components/schemas/Wish"}
    NewOrder:
      description: A request for a seat on every leg for every passenger.
      type: object
      required: [legs, passengers]
      properties:
        legs:
          type: array
          minItems: 1
          maxItems: 3
          items:
            allOf: [{$ref: "#/components/schemas/OrderLeg"}]
            required: [trip_id, service_date, from_stop, to_stop, class]
        passengers:
          type: array
          minItems: 1
          maxItems: 9
          items: {$ref: "#/components/schemas/Passenger"}
        waitlist: {type: boolean, description: Wait for seats if there are none. Only for an order of one leg.}
    Order:
      description: An order as it now stands.
      type: object
      required: [id, status, created_at, tickets]
      properties:
        id: {$ref: "#/components/schemas/OrderID"}
        status: {type: string, enum: [queued, held, waitlisted, rejected, paid, cancelled, expired], description: "One of queued, held, waitlisted, rejected, paid, cancelled and expired."}
        created_at: {type: string, format: date-time}
        tickets:
          type: array
          description: By leg, then passenger. Empty until the order has seats.
          items: {$ref: "#/components/schemas/OrderTicket"}
        legs:
          type: array
          description: The rides that were asked for. Only a GET has them, as it has `waitlist_closes_at` and, if it asks for names, `passengers`.
          items: {$ref: "#/components/schemas/OrderRide"}
        passengers: {type: array, items: {$ref: "#/components/schemas/OrderPassenger"}}
        waitlist_closes_at: {type: string, format: date-time, description: "While waitlisted, when the order expires if no seats come back."}
        place: {type: integer, description: "While queued, its place in the queue, from 1."}
        expires_at: {type: string, format: date-time, description: When the hold ends.}
        reason: {type: string, description: "Why the railway ended the order. A paid order has one only if it is `failover`: a database lost part of it, and `tickets` has what is left.", example: sold_out}
        detail: {type: string, description: "With the reason `database_refused`, what Postgres said."}
        total: {$ref: "#/components/schemas/Fare"}
        currency: {type: string}
        replaces: {description: The old ticket of a change., allOf: [{$ref: "#/components/schemas/TicketID"}]}
        replaces_text: {$ref: "#/components/schemas/TicketIDText"}
        hint: {type: string, description: Set in the reply to a new order if a resident ID fails its check digit.}
        position: {$ref: "#/components/schemas/Position"}
    OrderRide:
      description: A ride that an order asked for.
      allOf:
        - $ref: "#/components/schemas/Ride"
        - type: object
          required: [from_name, to_name, class]
          properties:
            from_name: {type: string}
            to_name: {type: string}
            class: {type: string}
            train_status: {type: string, enum: [cancelled, stop_skipped, late], description: As on a ticket.}
    OrderPassenger:
      description: Someone whom an order is for. Their document is never returned.
      type: object
      required: [name]
      properties:
        name: {type: string}
    OrderTicket:
      description: One ticket of an order.
      allOf:
        - $ref: "#/components/schemas/Ticket"
        - type: object
          required: [passenger]
          properties: {passenger: {type: integer, description: An index into the order's passengers.}}
    RefundedTicket:
      description: A ticket that has been refunded.
      allOf:
        - $ref: "#/components/schemas/Ticket"
        - {type: object, properties: {position: {$ref: "#/components/schemas/Position"}}}
    Change:
      description: A request for another ride in place of a ticket's. A field that is left out stays as it was.
      allOf:
        - $ref: "#/components/schemas/OrderLeg"
        - {type: object, properties: {wish: {$ref: "#/components/schemas/Wish"}}}
    ChangedTicket:
      description: The ticket that a change has issued.
      allOf:
        - $ref: "#/components/schemas/Ticket"
        - type: object
          required: [order_id, replaces, replaces_text]
          properties:
            order_id: {$ref: "#/components/schemas/OrderID"}
            replaces: {$ref: "#/components/schemas/TicketID"}
            replaces_text: {$ref: "#/components/schemas/TicketIDText"}
            position: {$ref: "#/components/schemas/Position"}
    Nodes:
      description: The HTTP addresses of the nodes that answer and mean to stay.
      type: object
      required: [nodes]
      properties:
        nodes: {type: array, items: {type: string}}
    Status:
      description: The state of the cluster, as one node sees it.
      type: object
      required: [healthy, verdict, partitions, nodes, sources]
      properties:
        healthy: {type: boolean}
        verdict: {type: string}
        troubles:
          type: array
          description: Everything that is wrong, worst first. Absent if nothing is.
          items: {$ref: "#/components/schemas/Trouble"}
        disagreements:
          type: array
          description: Flags that a node was given and the cluster uses another value for. Absent if there are none.
          items: {$ref: "#/components/schemas/Disagreement"}
        partitions: {type: integer}
        nodes:
          type: array
          items: {$ref: "#/components/schemas/NodeStatus"}
        sources:
          type: array
          items: {$ref: "#/components/schemas/SourceStatus"}
        followed:
          type: array
          description: The railway's own databases. Absent if none is followed.
          items: {$ref: "#/components/schemas/FollowedStatus"}
        write_back:
          type: array
          description: One entry for each followed database. Absent if none is followed.
          items: {$ref: "#/components/schemas/WriteBackStatus"}
    WriteBackStatus:
      description: The gate marks that have yet to reach one of the railway's own databases.
      type: object
      required: [database, pending, oldest_seconds]
      properties:
        database: {type: string}
        pending: {type: integer}
        oldest_seconds: {type: number}
        fault: {type: string, description: Why one of them could not be delivered.}
    Disagreement:
      description: A flag that a node was given, and that the cluster uses another value for.
      type: object
      required: [flag, node, given, in_use]
      properties:
        flag: {type: string}
        node: {type: string}
        given: {type: string, description: For the webhook's address and secret this is `hidden` or `none`.}
        in_use: {type: string}
    Inspection:
      description: Where one run lives in the grid.
      type: object
      required: [trip_id, train, service_date, source, partition, owners, copies, key]
      properties:
        trip_id: {type: string}
        train: {type: string}
        service_date: {$ref: "#/components/schemas/Date"}
        source: {type: integer}
        partition: {type: integer}
        owners: {type: array, items: {type: string}, description: "The nodes that Olric places the partition on, with the primary first."}
        copies:
          type: array
          items: {$ref: "#/components/schemas/InspectedCopy"}
          description: The owners' copies, and then those that former owners still hold.
        key: {type: string, description: "The run's key in Olric, in hexadecimal."}
        entry: {type: string, description: "What Olric's Get returns, in hexadecimal. Its layout may change in any release."}
        entry_error: {type: string, description: Why Olric's Get returned no entry.}
    InspectedCopy:
      description: One node's copy of the partition that holds a run.
      type: object
      required: [node, state]
      properties:
        node: {type: string}
        state:
          type: string
          enum: [following, unproven, detached, faulted, absent, unreachable]
          description: >-
            A copy is following the change stream, unproven (loaded, but not yet shown to be fresh), detached from the stream,
            faulted because its source cannot be trusted, absent, or on an unreachable node.
        position: {$ref: "#/components/schemas/Position"}
        lag_seconds: {type: number, description: The copy holds every commit that is older than this.}
        detail: {type: string, description: Why the copy is faulted or unreachable.}
    Trouble:
      description: One thing that is wrong with the cluster.
      type: object
      required: [kind, severity, what, action]
      properties:
        kind: {type: string, description: "A fixed word for this kind of trouble, such as lag or lost_node."}
        severity: {type: string, enum: [fault, warning], description: "A fault makes the cluster unhealthy, and a warning does not."}
        what: {type: string, description: What is wrong.}
        action: {type: string, description: What to do about it.}
    NodeStatus:
      description: One node.
      type: object
      required: [address, http, state, partitions, copies]
      properties:
        address: {type: string}
        http: {type: string}
        state: {type: string, enum: [serving, loading, draining, unreachable, lost], description: "One of serving, loading, draining, unreachable and lost."}
        partitions: {type: integer}
        copies: {type: integer, description: Counts a partition once for each source.}
    SourceStatus:
      description: One ticket database and its change stream.
      type: object
      required: [source, database, leader, epoch, position, lag_seconds, lag_bytes, retained_wal_bytes, missing_partitions, short_partitions,
        overlapping_seats, bad_runs]
      properties:
        source: {type: integer}
        database: {type: string}
        leader: {type: string, description: The node that is this source's listener.}
        epoch: {type: integer, format: int64}
        position: {$ref: "#/components/schemas/Position"}
        lag_seconds: {type: number}
        lag_bytes: {type: integer, format: int64, minimum: 0}
        retained_wal_bytes: {type: integer, format: int64, minimum: 0}
        missing_partitions: {type: integer, description: Partitions with no copy.}
        short_partitions: {type: integer, description: Partitions with fewer copies than they should have.}
        fault: {type: string}
        selling: {$ref: "#/components/schemas/SellingStatus"}
        overlapping_seats: {type: integer, description: Seats that have two live tickets on some leg.}
        bad_runs: {type: integer, description: "Runs that are missing, or have tickets that overlap or fit no seat."}
        bad_rows: {type: array, items: {type: string}, description: "The first few such runs and tickets, each in a sentence."}
    SellingStatus:
      description: The work that waits for one source's allocator. It is absent while the source does not answer.
      type: object
      required: [allocator, oldest_order_seconds, webhook_backlog, oldest_webhook_seconds]
      properties:
        allocator: {type: string, description: "The node that is this source's allocator, or empty if there is none."}
        oldest_order_seconds: {type: number, description: "How long the first queued order has waited, or 0."}
        webhook_backlog: {type: integer, description: "Events that have yet to be delivered, counted up to a million."}
        oldest_webhook_seconds: {type: number, description: "The age of the oldest of them, or 0."}
    Manifest:
      description: The tickets of a run, in order of seat.
      type: object
      required: [trip_id, train, service_date, tickets]
      properties:
        trip_id: {type: string}
        train: {type: string}
        service_date: {type: string, format: date}
        tickets: {type: array, items: {$ref: "#/components/schemas/ManifestTicket"}}
    ManifestTicket:
      description: One ticket of a manifest.
      allOf:
        - $ref: "#/components/schemas/Ticket"
        - type: object
          required: [party]
          properties:
            party: {$ref: "#/components/schemas/TicketIDText"}
            stranded:
              description: Why the passenger cannot travel. Only a followed ticket has `seat_closed`.
              type: string
              enum: [train_cancelled, stop_skipped, displaced, seat_closed]
            name: {type: string}
            id_number_end: {type: string, description: The last four characters of the document's number.}
            database: {type: string, description: The followed database that has sold the ticket.}
            key: {type: string, description: The ticket's key in that database.}
    RefundAllRequest:
      description: A request to refund the tickets of a run.
      type: object
      properties:
        all: {type: boolean, description: "Take every ticket, and not only those of stranded passengers."}
    RebookAllRequest:
      description: A request to put the passengers of a run on other trains.
      type: object
      properties:
        all: {type: boolean, description: "Take every ticket, and not only those of stranded passengers."}
        within_hours: {type: integer, minimum: 1, maximum: 168, default: 24, description: How much later a new train may leave.}
    RunTicketsLine:
      description: One line of the reply to a refund or rebooking of a run. It has the progress so far, the report or the problem.
      type: object
      properties:
        done: {type: integer}
        total: {type: integer}
        problem: {$ref: "#/components/schemas/Problem"}
        report: {$ref: "#/components/schemas/RunTicketsReport"}
    RunTicketsReport:
      description: What one call has done with the tickets of a run.
      type: object
      required: [refunded, rebooked, left, tickets]
      properties:
        refunded: {type: integer}
        rebooked: {type: integer}
        left: {type: integer}
        tickets: {type: array, items: {$ref: "#/components/schemas/TicketOutcome"}}
        position: {$ref: "#/components/schemas/Position"}
    TicketOutcome:
      description: What has become of one ticket.
      type: object
      required: [id, id_text, outcome]
      properties:
        id: {$ref: "#/components/schemas/TicketID"}
        id_text: {$ref: "#/components/schemas/TicketIDText"}
        outcome: {type: string, enum: [refunded, rebooked, left]}
        reason:
          description: Why it was left as it was.
          type: string
          enum: [no_train, still_queued, unpaid, already_used, sold_elsewhere, ticket_gone, failover]
        replacement: {$ref: "#/components/schemas/Ticket"}
    OrderEvent:
      description: The body of a webhook about an order.
      type: object
      required: [id, type, order_id, status, at]
      properties:
        id: {type: string, description: The same in every attempt.}
        type: {type: string, enum: [order.waitlisted, order.held, order.paid, order.rejected, order.cancelled, order.expired]}
        order_id: {$ref: "#/components/schemas/OrderID"}
        status: {type: string}
        reason: {type: string}
        at: {type: string, format: date-time}
    TicketEvent:
      description: The body of a webhook about a ticket.
      type: object
      required: [id, type, at, ticket_id, ticket_id_text, status, trip_id, service_date, from_stop, to_stop]
      properties:
        id: {type: string, description: The same in every attempt.}
        type:
          type: string
          enum: [ticket.cancelled, ticket.reinstated, ticket.retimed, ticket.reseated, ticket.displaced, ticket.refunded, ticket.changed]
        at: {type: string, format: date-time}
        ticket_id: {$ref: "#/components/schemas/TicketID"}
        ticket_id_text: {$ref: "#/components/schemas/TicketIDText"}
        status: {type: string, description: The ticket's own status. It stays as it was when its train is cancelled.}
        trip_id: {type: string}
        service_date: {type: string, format: date}
        from_stop: {type: integer}
        to_stop: {type: integer}
        reason: {type: string, enum: [train_cancelled, stop_skipped], description: Why the ride of a ticket that still stands is cancelled.}
        from_feed: {type: boolean, description: "A realtime feed says so, and no operator has."}
        expected_departs: {type: string, format: date-time}
        expected_arrives: {type: string, format: date-time}
        place: {$ref: "#/components/schemas/TicketPlace"}
        former_place: {$ref: "#/components/schemas/TicketPlace"}
        database: {type: string, description: The followed database that has sold the ticket.}
        key: {type: string, description: The ticket's key in that database.}
    TicketPlace:
      description: Where a ticket's passenger sits. An unnumbered class has no seat, and may have no coach.
      type: object
      required: [class]
      properties:
        class: {type: string}
        coach: {type: integer}
        seat: {type: integer}
    FollowedStatus:
      description: One of the railway's own databases, and its follower.
      type: object
      required: [database, follower, phase, loaded, lag_seconds, retained_wal_bytes, problems, waiting]
      properties:
        database: {type: string, description: Its name in the mapping.}
        follower: {type: string, description: The node that follows it or did so last.}
        phase:
          type: string
          enum: [starting, waiting, loading, following, reloading]
          description: >-
            A follower is waiting while its load needs the railway's open transactions to end.
            Answers do not advance while it is loading, and do while it is reloading.
        loaded: {type: boolean, description: The first load is complete.}
        rows_read: {type: integer, format: int64, description: How far a load or reload has come.}
        rows_expected: {type: integer, format: int64, description: The railway's Postgres's estimate of the rows to read.}
        lag_seconds: {type: number, description: How long ago seatgrid last had every commit. It is 0 until the database is loaded.}
        retained_wal_bytes: {type: integer, format: int64, minimum: 0, description: WAL that the slot keeps on the railway's server.}
        problems: {type: integer, format: int64, description: Rows that cannot be placed.}
        waiting: {type: integer, format: int64, description: Rows whose day has not opened yet.}
        fault: {type: string, description: Why answers do not advance.}
        warning: {type: string, description: Why a reload fails. The database is followed as before meanwhile.}
    VerifyRequest:
      description: A request to compare every copy with Postgres.
      type: object
      properties:
        repair: {type: boolean, description: Replace the copies that differ.}
    ReplayRequest:
      description: A request to rebuild every copy from the journal.
      type: object
      required: [from]
      properties:
        from: {type: string, description: "A position, or an RFC 3339 time."}
        dry_run: {type: boolean, description: "Compare, and replace nothing."}
    AuditLine:
      description: One line of the reply to a verify or a replay. It has the progress so far, the report or the problem.
      type: object
      properties:
        done: {type: integer}
        total: {type: integer}
        problem: {$ref: "#/components/schemas/Problem"}
        report: {$ref: "#/components/schemas/Audit"}
    Audit:
      description: The outcome of a verify or a replay.
      type: object
      required: [checkpoints, copies, differing, differences, mended, unmended]
      properties:
        checkpoints:
          type: array
          items: {$ref: "#/components/schemas/Checkpoint"}
        copies: {type: integer, description: How many copies were compared.}
        differing: {type: integer, description: "Counts every difference, of which `differences` names the first hundred."}
        mended: {type: boolean, description: "There were differences, and all of them were put right."}
        unmended: {type: integer, description: Tickets that a repair left for a person to correct.}
        differences:
          type: array
          maxItems: 100
          items: {$ref: "#/components/schemas/Difference"}
    Checkpoint:
      description: The point that one source's copies were rebuilt from.
      allOf:
        - $ref: "#/components/schemas/Stamp"
        - {type: object, required: [source], properties: {source: {type: integer}}}
    Difference:
      description: One run or ticket in which a copy was wrong or, if there is no node, Postgres itself.
      type: object
      required: [source, partition, what]
      properties:
        node: {type: string}
        source: {type: integer}
        partition: {type: integer}
        trip_id: {type: string}
        service_date: {$ref: "#/components/schemas/Date"}
        ticket: {$ref: "#/components/schemas/TicketID"}
        ticket_text: {$ref: "#/components/schemas/TicketIDText"}
        what: {type: string}
