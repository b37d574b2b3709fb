devices:
  - {id: "redacted:device-1", name: Sensor, rssi: -42, service_uuids: [180f], manufacturer_data: {0x1234: "0102"}, services: [{uuid: 180f, characteristics: [{uuid: 2a19, properties: [read], hex: "64"}]}]}
