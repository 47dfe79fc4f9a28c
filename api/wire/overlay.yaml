# What only Go needs to know about the schemas. It is kept out of openapi.yaml, which nodes serve to
# programs in any language. A new schema or field usually needs nothing here.
overlay: 1.0.0
info: {title: Go types for the seatgrid API, version: "1"}
actions:
  - description: Only the named schemas become types.
    target: $.paths.*
    remove: true
  - target: $.components['parameters','responses','securitySchemes']
    remove: true

  - description: An enum is a plain string, so that an older client can hold a newer node's value.
    target: $.components.schemas.*..[?@.enum]
    update: {x-go-type: string}
  - target: $.components.schemas.Wish
    update: {x-go-type: string}

  - description: A fare keeps its exact decimal digits.
    target: $.components.schemas.Fare
    update: {x-go-type: json.Number}
  - target: $.components.schemas.SourceStatus.properties['lag_bytes','retained_wal_bytes']
    update: {x-go-type: uint64}
  - target: $.components.schemas.FollowedStatus.properties.retained_wal_bytes
    update: {x-go-type: uint64}
  - target: $.components.schemas.Counts
    update: {x-go-type: "map[string]int"}
  - target: $.components.schemas.StationNames
    update: {x-go-type: "map[string]string"}
  - target: $.components.schemas.NewOrder.properties.legs.items
    update: {x-go-type: OrderLeg}

  - description: Fields are sorted by name, except in the requests that a program may write without field names.
    target: $.components.schemas.Document.properties
    update:
      id_type: {x-order: 0, x-go-name: Type}
      id_number: {x-order: 1, x-go-name: Number}
  - target: $.components.schemas.Query.properties
    update: {from: {x-order: 0}, to: {x-order: 1}, date: {x-order: 2}, class: {x-order: 3}, train: {x-order: 4}}
  - target: $.components.schemas.OrderLeg.properties
    update: {trip_id: {x-order: 0}, service_date: {x-order: 1}, from_stop: {x-order: 2}, to_stop: {x-order: 3}, class: {x-order: 4}}

  - description: An absent "exact" means true, so it needs a pointer.
    target: $.components.schemas.Exact
    update: {x-go-type: "*bool"}

  - description: These objects may be absent.
    target: $.components.schemas.AuditLine.properties['problem','report']
    update: {x-go-type-skip-optional-pointer: false}
  - target: $.components.schemas.RunTicketsLine.properties['problem','report']
    update: {x-go-type-skip-optional-pointer: false}
  - target: $.components.schemas.TicketOutcome.properties.replacement
    update: {x-go-type-skip-optional-pointer: false}
  - target: $.components.schemas.Verdict.properties.ticket
    update: {x-go-type: "*Ticket"}

  - description: The ticket of a run that the timetable has dropped lacks what only the timetable knows.
    target: $.components.schemas.Ride.properties['train','from','to','departs','arrives']
    update: {x-omitzero: true}
  - target: $.components.schemas.Ticket.allOf[1].properties['from_name','to_name','label']
    update: {x-omitzero: true}

  - description: A ticket's coach and seat are plain ints, which a null leaves at 0.
    target: $.components.schemas.Ticket.allOf[1].properties['coach','seat']
    update: {nullable: false}

  - description: The Go client returns every kind of ticket as a Ticket.
    target: $.components.schemas.Ticket.allOf[1].properties
    update:
      name: {type: string, description: The passenger's name. Only a pickup returns it.}

  - description: These fields travel as headers.
    target: $.components.schemas['GateCheck','Change'].allOf[1].properties
    update:
      idempotency_key:
        type: string
        description: The client makes one up if this is empty. Set it to repeat the call after an error or a restart.
        x-go-json-ignore: true
  - target: $.components.schemas.NewOrder.properties
    update:
      idempotency_key:
        type: string
        description: The client makes one up if this is empty. Set it to repeat the order after an error or a restart.
        x-go-json-ignore: true
  - target: $.components.schemas.Problem.properties
    update:
      retry_after:
        type: integer
        description: How long to wait before trying again.
        x-go-type: time.Duration
        x-go-json-ignore: true

  - description: A source with nothing to do differs from one that does not answer.
    target: $.components.schemas.SellingStatus
    update: {x-go-type-skip-optional-pointer: false}
