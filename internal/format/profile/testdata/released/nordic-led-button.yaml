id: nordic-led-button
name: Nordic LED Button Service
confidence: high
sources:
  - https://github.com/NordicSemiconductor/bluetooth-numbers-database
  - https://github.com/NordicSemiconductor/Android-nRF-Blinky (LedButtonServiceImpl.kt)

match:
  - service: &service 00001523-1212-efde-1523-785feabcd123
  - endpoint: control
endpoints:
  control: {service: *service, characteristic: 00001525-1212-efde-1523-785feabcd123, response: true}
  button: {service: *service, characteristic: 00001524-1212-efde-1523-785feabcd123}

readings:
  - {name: button, from: button, fields: {name: button, names: {0: released, 1: pressed}}}
  - {name: led, from: control, fields: {name: led, names: {0: "off", 1: "on"}}}
outputs:
  - {name: led, class: benign, steps: 1, send: "{led}", note: Any level above zero is on.}
commands:
  - {name: "on", class: benign, description: Turn the LED on., send: "01"}
  - {name: "off", class: benign, description: Turn the LED off., send: "00"}

tests:
  - device: {name: Nordic_LBS, service_uuids: *service}
    expect:
      - {percent: 10, sends: "01"}
      - {percent: 0, sends: "00"}
      - {command: "on", sends: "01"}
      - {command: "off", sends: "00"}
      - {reading: button, hex: "01", shows: pressed}
