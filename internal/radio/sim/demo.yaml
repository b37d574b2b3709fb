# The devices of `--radio demo`. They are made up, and speak standard formats.
devices:
  - id: "C0:DE:00:00:00:01"
    name: Pulse Band
    rssi: -52
    service_uuids: ["180d", "180f"]
    services:
      - uuid: "180d"
        characteristics:
          - uuid: "2a37"
            properties: [notify]
            descriptors: [{uuid: "2902", hex: "0000"}]
            notify:
              every: 500ms
              repeat: true
              hex: ["16 48 5503", "16 49 4a03", "16 4b 3303", "16 4c 2803", "16 4a 3e03", "16 47 6103"]
          - {uuid: "2a38", properties: [read], hex: "02"}
      - uuid: "180f"
        characteristics:
          - uuid: "2a19"
            properties: [read, notify]
            hex: "57"
            descriptors: [{uuid: "2902", hex: "0000"}]
            notify: {every: 5s, repeat: true, hex: ["57"]}
      - uuid: "180a"
        characteristics:
          - {uuid: "2a29", properties: [read], text: Gattkeeper}
          - {uuid: "2a24", properties: [read], text: Simulated band}
          - {uuid: "2a26", properties: [read], text: 1.4.2}

  - id: "C0:DE:00:00:00:02"
    name: Thermometer
    rssi: -71
    connectable: false
    # BTHome v2: battery 93 %, 21.5 °C, 48.2 % humidity.
    service_data: {"fcd2": "40 015d 026608 03d412"}

  - id: "C0:DE:00:00:00:03"
    name: UART Board
    rssi: -60
    service_uuids: ["6e400001-b5a3-f393-e0a9-e50e24dcca9e"]
    services:
      - uuid: "6e400001-b5a3-f393-e0a9-e50e24dcca9e"
        characteristics:
          - uuid: "6e400002-b5a3-f393-e0a9-e50e24dcca9e"
            properties: [write, write-without-response]
            descriptors: [{uuid: "2901", text: "Commands: ping, version, help"}]
            replies:
              - {when_prefix: {text: ping}, text: "pong\n", characteristic: &output "6e400003-b5a3-f393-e0a9-e50e24dcca9e"}
              - {when_prefix: {text: version}, text: "uart-board 2.1.0\n", characteristic: *output}
              - {when_prefix: {text: help}, text: ["commands:\n", "ping, version, help\n"], characteristic: *output}
              - {text: "unknown command; try help\n", characteristic: *output}
          - uuid: *output
            properties: [notify]
            descriptors: [{uuid: "2902", hex: "0000"}]
      - uuid: "180a"
        characteristics:
          - {uuid: "2a29", properties: [read], text: Gattkeeper}
          - {uuid: "2a26", properties: [read], text: 2.1.0}
      # Nordic's firmware-update service, to show the lock.
      - uuid: "fe59"
        characteristics:
          - {uuid: "8ec90003-f315-4f60-9fb8-838830daea50", properties: [write, indicate]}

  # These two have the names and endpoints that shipped profiles look for.
  - id: "C0:DE:00:00:00:04"
    name: ST462A
    rssi: -48
    services:
      - uuid: "ffe0"
        characteristics:
          - {uuid: "ffe1", properties: [write, write-without-response]}

  - id: "C0:DE:00:00:00:05"
    name: Triones-Demo
    rssi: -66
    services:
      - uuid: "ffd5"
        characteristics:
          - {uuid: "ffd9", properties: [write, write-without-response]}

  # It takes any MCUboot image, such as one from `gattkeeper firmware sample`, and then reports that image's version.
  - id: "C0:DE:00:00:00:06"
    name: Zephyr Board
    rssi: -55
    service_uuids: ["8d53dc1d-1db7-4cd3-868b-8a527460aa84"]
    firmware: {version: 1.0.0, round_trip: 30ms, restart: 300ms, state: demo-board.json}
    services:
      - uuid: "180a"
        characteristics:
          - {uuid: "2a29", properties: [read], text: Gattkeeper}
          - {uuid: "2a26", properties: [read]}
      - uuid: "181a"
        characteristics:
          - uuid: "2a6e"
            properties: [read, notify]
            hex: "6608"
            descriptors: [{uuid: "2902", hex: "0000"}]
            notify: {every: 100ms, repeat: true, hex: ["6608", "6908", "6b08", "6808", "6408", "6208", "6508"]}
      - uuid: "6e400001-b5a3-f393-e0a9-e50e24dcca9e"
        characteristics:
          - uuid: "6e400002-b5a3-f393-e0a9-e50e24dcca9e"
            properties: [write, write-without-response]
            replies:
              - when_prefix: {text: selftest}
                after: 20ms
                text: ["flash: ok\r\nsen", "sor: ok\r\n", "uart:~$ "]
                characteristic: *output
              - {after: 20ms, text: ["ERROR: command not found\r\n", "uart:~$ "], characteristic: *output}
          - uuid: *output
            properties: [notify]
            descriptors: [{uuid: "2902", hex: "0000"}]
