id: govee-h5191
name: Govee H5191 meat thermometer
confidence: high
sources:
  - https://github.com/Bluetooth-Devices/govee-ble at 8bc3c0e
  - https://github.com/custom-components/ble_monitor at 5690220 (govee.py)
models: Govee H5191

match: [{service: "9151"}, {data: {company: 0xac63, length: 20}}]

readings:
  - name: govee_h5191
    advertised: [{any_company: true, length: 22}, {any_company: true, length: 47}]
    fields:
      - {name: temperature_probe_1, at: 10, type: s16be, available: raw >= 0, scale: 0.01, unit: °C}
      - {name: temperature, at: 16, type: s16be, not_available: -1, scale: 0.01, unit: °C}

tests:
  - device: {service_uuids: "9151", manufacturer_data: {0xac63: 83010001014c5d040fa01324ffff0af0ffffffff}}
    advertises: temperature_probe_1 40 °C, temperature 28 °C
  # The same, changed to a frost.
  - device: {service_uuids: "9151", manufacturer_data: {0xac63: 83010001014c5d040fa01324fffffe0cffffffff}}
    advertises: temperature_probe_1 40 °C, temperature -5 °C
