# The peripheral of the contract suite.
devices:
  - id: "C0:00:00:00:00:01"
    name: ref
    rssi: -60
    service_uuids: ["180f"]
    manufacturer_data: {"0xffff": "0102"}
    service_data: {"180f": "63"}
    services:
      - uuid: a0b10100-0000-4000-8000-00c0ffee0000
        characteristics:
          - uuid: a0b10001-0000-4000-8000-00c0ffee0000
            properties: [read, write, write-without-response]
            text: hello
            descriptors: [{uuid: "2901", text: Echo}]
          - uuid: a0b10002-0000-4000-8000-00c0ffee0000
            properties: [notify]
            notify: {counter: 200}
            descriptors: [{uuid: "2902", hex: "0000"}]
          - uuid: a0b10003-0000-4000-8000-00c0ffee0000
            properties: [indicate]
            notify: {counter: 20}
          - uuid: a0b10004-0000-4000-8000-00c0ffee0000
            properties: [write]
            replies:
              - {when: {text: ping}, text: pong, characteristic: a0b10009-0000-4000-8000-00c0ffee0000}
              - {when: {text: drop}, disconnect: true, after: 50ms}
              - {when: {text: update}, change_services: true, after: 50ms}
          - {uuid: a0b10005-0000-4000-8000-00c0ffee0000, properties: [read], text: twin-a}
          - {uuid: a0b10005-0000-4000-8000-00c0ffee0000, properties: [read], text: twin-b}
          - {uuid: a0b10006-0000-4000-8000-00c0ffee0000, properties: [read], text: secret, requires_pairing: true}
          - {uuid: a0b10007-0000-4000-8000-00c0ffee0000, properties: [read], read_error: 0x80}
          - {uuid: a0b10008-0000-4000-8000-00c0ffee0000, properties: [read], text: slow, latency: 1s}
          - {uuid: a0b10009-0000-4000-8000-00c0ffee0000, properties: [read, notify], text: idle}
      - uuid: a0b10200-0000-4000-8000-00c0ffee0000
        characteristics:
          - {uuid: a0b1000a-0000-4000-8000-00c0ffee0000, properties: [read], text: first}
      - uuid: a0b10200-0000-4000-8000-00c0ffee0000
        characteristics:
          - {uuid: a0b1000a-0000-4000-8000-00c0ffee0000, properties: [read], text: second}
      - uuid: "181a"
        characteristics:
          - {uuid: "2a6e", properties: [read], hex: "6608"}
    # The bootloader takes the handle that the echo characteristic had.
    changed_services:
      - uuid: a0b10300-0000-4000-8000-00c0ffee0000
        characteristics:
          - {uuid: a0b1000b-0000-4000-8000-00c0ffee0000, properties: [read, write], text: bootloader}
