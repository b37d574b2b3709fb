log: writes.jsonl
devices:
  - id: "C0:00:00:00:00:01"
    name: ST462A
    services:
      - uuid: ffe0
        characteristics: [{uuid: ffe1, properties: [write, write-without-response]}]
  - id: "C0:00:00:00:00:02"
    name: ST462A
    services:
      - uuid: ffe0
        characteristics: [{uuid: ffe1, properties: [write, write-without-response]}]
  - id: "C0:00:00:00:00:03"
    name: Desk Fan
    services:
      - uuid: fff0
        characteristics: [{uuid: fff1, properties: [write, write-without-response]}]
      - uuid: "180f"
        characteristics: [{uuid: "2a19", properties: [read], hex: "57"}]
